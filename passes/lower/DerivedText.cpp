// The operations that any type has: its description, and equality.
#include "ir/LibraryNames.h"
#include "ir/RuntimeFunctions.h"
#include "passes/lower/Derived.h"

namespace talus {
namespace {

constexpr std::string_view descriptionRequirement = library::description.path;
constexpr std::string_view equalityRequirement = library::equals.path;

Value* askRuntime(Writer& writer, RuntimeFunction function, const Values& arguments) {
  return callRuntime(writer.functions.module, writer, function, arguments).front();
}

Function* customization(Writer& writer, std::string_view requirement, Type type) {
  return type.is(TypeKind::Nominal) ? writer.functions.customization(requirement, type) : nullptr;
}

Value* join(Writer& writer, Value* texts, std::string_view separator) {
  return askRuntime(writer, RuntimeFunction::StringJoin, {texts, writer.string(separator)});
}

Value* concatenate(Writer& writer, const Values& texts) {
  return join(writer, writer.value(op::ArrayLiteral{texts}, Type::array(Type::string())), "");
}

/// Inside another value, a string is shown in quotes.
Value* describePart(Writer& writer, Value* part) {
  if (part->type.is(TypeKind::String)) return askRuntime(writer, RuntimeFunction::StringQuoted, {part});
  return writer.derive(describeRecipe, {part});
}

/// `name(label: field, …)`
Value* describeFields(Writer& writer, const std::string& name, Value* x, const std::vector<std::string>& labels,
                      bool isIndirect = false) {
  Values texts;
  for (size_t i = 0; i < x->type.fields().size(); ++i) {
    std::string label = labels.empty() || labels[i].empty() ? "" : labels[i] + ": ";
    texts.push_back(writer.string((i == 0 ? name + "(" : ", ") + label));
    Value* field = writer.field(x, i);
    texts.push_back(
        describePart(writer, isIndirect && field->type.isArray() ? writer.elementAt(field, writer.integer(0)) : field));
  }
  texts.push_back(writer.string(texts.empty() ? name + "()" : ")"));
  return concatenate(writer, texts);
}

Value* describeCase(Writer& writer, Value* x, size_t index) {
  std::string name = x->type.decl().members[index].name;
  Type payload = x->type.fields()[firstPayloadField + index];
  if (x->type.name() == library::optional.path) name = payload.fields().empty() ? "nil" : "Optional";
  if (payload.fields().empty()) return writer.string(name);
  return describeFields(writer, name, writer.field(x, firstPayloadField + index), payload.labels(),
                        x->type.decl().members[index].isIndirect);
}

Value* describeNominal(Writer& writer, Value* x) {
  if (Function* custom = customization(writer, descriptionRequirement, x->type))
    return writer.call(*custom, {&x, 1})[0];
  NominalDecl decl = x->type.decl();
  if (decl.isEnum) {
    Values text{writer.string("")};
    for (size_t i = 0; i < decl.members.size(); ++i)
      text = writer.ifPresent(x, firstPayloadField + i, text,
                              [&](Writer& arm) { return Values{describeCase(arm, x, i)}; });
    return text[0];
  }
  std::vector<std::string> labels;
  for (const Member& member : decl.members) labels.push_back(member.name);
  return describeFields(writer, decl.name.substr(decl.name.rfind('.') + 1), x, labels);
}

Value* describeArray(Writer& writer, Value* x) {
  Value* texts = writer.tabulate(Type::array(Type::string()), x,
                                 [&](Writer& body, Value* i) { return describePart(body, body.elementAt(x, i)); });
  return concatenate(writer, {writer.string("["), join(writer, texts, ", "), writer.string("]")});
}

Values writeDescribe(Writer& writer, Value* x) {
  switch (x->type.kind()) {
  case TypeKind::Int: return {askRuntime(writer, RuntimeFunction::DescribeInt, {x})};
  case TypeKind::Double: return {askRuntime(writer, RuntimeFunction::DescribeDouble, {x})};
  case TypeKind::Float: return {askRuntime(writer, RuntimeFunction::DescribeFloat, {x})};
  case TypeKind::Bool:
    return {writer.value(op::Select{x, writer.string("true"), writer.string("false")}, Type::string())};
  case TypeKind::String: return {x};
  case TypeKind::Array: return {describeArray(writer, x)};
  case TypeKind::Tuple: return {describeFields(writer, "", x, x->type.labels())};
  case TypeKind::Nominal: return {describeNominal(writer, x)};
  case TypeKind::Function: return {writer.string("(Function)")};
  case TypeKind::Parameter:
  case TypeKind::Tangent:
  case TypeKind::Cell:
  case TypeKind::Tape:
  case TypeKind::KeptTape:
  case TypeKind::Lanes: break;
  }
  return {writer.string(x->type.str())};
}

/// Whether `soFar` is true and the two parts are equal.
Values alsoEqual(Writer& writer, const Values& soFar, const Values& parts) {
  return {writer.binary(Op::And, soFar[0], writer.derive(equalRecipe, parts))};
}

/// Runs `rest` only if `soFar` is true.
Values andThen(Writer& writer, Value* soFar, FunctionRef<Values(Writer&)> rest) {
  auto ifTrue = [&](Builder& arm) {
    Writer inner(writer.functions, arm);
    return rest(inner);
  };
  return writer.ifThenElse(soFar, ifTrue, [&](Builder&) { return Values{soFar}; });
}

Values compareArrays(Writer& writer, Value* x, Value* y) {
  Values counts{writer.count(x), writer.count(y)};
  Value* sameCount = writer.equals(counts[0], counts[1]);
  return andThen(writer, sameCount, [&](Writer& arm) {
    return arm.forEachIndex(x, {sameCount}, [&](Writer& body, Value* i, const Values& soFar) {
      return alsoEqual(body, soFar, {body.elementAt(x, i), body.elementAt(y, i)});
    });
  });
}

/// Compares the fields from `first` on. Of an enum's payloads, only that of x's case counts.
Values compareFields(Writer& writer, Value* x, Value* y, size_t first) {
  Values same{writer.boolean(true)};
  for (size_t i = first; i < x->type.fields().size(); ++i) {
    if (x->type.fields()[i] == Type::tuple({})) continue;
    same = writer.ifPresent(x, i, same,
                            [&](Writer& arm) { return alsoEqual(arm, same, {arm.field(x, i), arm.field(y, i)}); });
  }
  return same;
}

Values writeEqual(Writer& writer, Value* x, Value* y) {
  Type type = x->type;
  if (type.is(TypeKind::String)) {
    Value* order = askRuntime(writer, RuntimeFunction::StringCompare, {x, y});
    return {writer.equals(order, writer.integer(0))};
  }
  if (type.is(TypeKind::Function)) return {writer.boolean(false)};
  if (type.isArray()) return compareArrays(writer, x, y);
  if (!type.isAggregate()) return {writer.equals(x, y)};
  if (Function* custom = customization(writer, equalityRequirement, type)) return writer.call(*custom, Values{x, y});
  if (type.is(TypeKind::Tuple) || !type.decl().isEnum) return compareFields(writer, x, y, 0);
  Values tags{writer.field(x, tagField), writer.field(y, tagField)};
  Value* sameCase = writer.equals(tags[0], tags[1]);
  if (leafTypes(type).size() == 1) return {sameCase};
  return andThen(writer, sameCase, [&](Writer& arm) { return compareFields(arm, x, y, firstPayloadField); });
}

} // namespace

const Recipe describeRecipe{"describe", gives<Type::string>, spread<writeDescribe>};
const Recipe equalRecipe{"equal", gives<Type::boolean>, spread<writeEqual>};

} // namespace talus
