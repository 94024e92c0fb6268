#include "passes/lower/Derived.h"

#include "support/Diagnostics.h"

namespace talus {
namespace {

constexpr unsigned largestTransparentBody = 80;

/// A type holds itself only through an array, and so transparent operations never call each other in a circle.
bool isSmall(const Function& function) {
  unsigned size = 0;
  walk(function, [&](const Inst& inst) { size += inst.op == Op::For ? largestTransparentBody : 1; });
  return size <= largestTransparentBody;
}

Part::Role roleOf(Type aggregate, size_t field) {
  Type type = aggregate.fields()[field];
  if (aggregate.is(TypeKind::Tuple)) return type.isDifferentiable() ? Part::Differentiable : Part::LeftOut;
  const NominalDecl& decl = aggregate.decl();
  if (decl.isEnum) return field == 0 ? Part::Shape : Part::Differentiable;
  if (decl.members[field].isShape) return Part::Shape;
  return isKeptInTangent(decl.members[field], type) ? Part::Differentiable : Part::LeftOut;
}

} // namespace

std::string spellArguments(const std::vector<Type>& types) {
  std::string text;
  for (Type type : types) text += (text.empty() ? "<" : ", ") + type.str();
  return text.empty() ? text : text + ">";
}

Values Writer::deriveAll(const Operation& operation, Values operands) {
  Type type = operands[0]->type;
  if (!type.isAggregate() && !type.isArray()) return operation.write(*this, operands);
  return call(operations.get(operation, typesOf(operands)), operands);
}

Values Writer::forEachIndex(Value* array, const Values& state, FunctionRef<Values(Writer&, Value*, Values)> step) {
  Value* begin = integer(0);
  return forLoop(begin, count(array), state, [&](Builder& body, Value* index, Values carried) {
    Writer inner(operations, body);
    return step(inner, index, std::move(carried));
  });
}

Value* Writer::tabulate(Type type, Value* array, FunctionRef<Value*(Writer&, Value*)> element) {
  Value* room = value(Op::ArrayAllocate, {count(array)}, type);
  return forEachIndex(array, {room}, [&](Writer& body, Value* index, Values state) {
    return Values{body.withElement(state[0], index, element(body, index), Initializes)};
  })[0];
}

Values Writer::ifPresent(Value* whole, size_t index, const Values& otherwise, FunctionRef<Values(Writer&)> step) {
  if (!whole->type.is(TypeKind::Nominal) || !whole->type.decl().isEnum) return step(*this);
  Value* tag = field(whole, 0);
  auto present = [&](Builder& arm) {
    Writer inner(operations, arm);
    return step(inner);
  };
  return ifThenElse(equals(tag, integer(static_cast<int64_t>(index) - 1)), present,
                    [&](Builder&) { return otherwise; });
}

Function& DerivedOperations::get(std::string_view name, const std::vector<Type>& operands) {
  for (const Operation* operation :
       {&describeOperation, &equalOperation, &zeroOperation, &liftOperation, &projectOperation, &moveOperation,
        &scaledOperation, &dotOperation, &scalarCountOperation, &flattenOperation, &unflattenOperation})
    if (operation->name == name) return get(*operation, operands);
  internalError(format("there is no derived operation '{}'", name));
}

Function& DerivedOperations::get(const Operation& operation, const std::vector<Type>& operands) {
  std::string name = format("${}{}", operation.name, spellArguments(operands));
  Function*& function = written[name];
  if (function) return *function;
  FunctionHeader header{.name = std::move(name), .home = module.name, .results = operation.results(operands)};
  for (Type type : operands)
    header.parameters.push_back({type, static_cast<int>(header.parameters.size()) == operation.ownedOperand});
  function = module.createFunction(std::move(header));
  Writer writer(*this, Builder(*function, function->createEntry()));
  writer.returnValues(operation.write(writer, function->entry().arguments));
  function->isTransparent = isSmall(*function);
  return *function;
}

std::vector<Part> partsOf(Type aggregate) {
  std::vector<Part> parts;
  size_t kept = 0;
  for (size_t field = 0; field < aggregate.fields().size(); ++field) {
    parts.push_back({roleOf(aggregate, field), aggregate.fields()[field], field, kept});
    kept += parts.back().role != Part::LeftOut;
  }
  return parts;
}

std::vector<Part> partsOf(Type aggregate, Part::Role role) {
  std::vector<Part> parts = partsOf(aggregate);
  std::erase_if(parts, [&](const Part& part) { return part.role != role; });
  return parts;
}

std::optional<int64_t> fixedScalarCount(Type type) {
  if (type.isArray()) return std::nullopt;
  if (!type.isAggregate()) return type.isFloat() ? 1 : 0;
  int64_t total = 0;
  for (const Part& part : partsOf(type)) {
    if (part.role == Part::LeftOut) continue;
    std::optional<int64_t> count = part.role == Part::Shape ? std::nullopt : fixedScalarCount(part.type);
    if (!count) return std::nullopt;
    total += *count;
  }
  return total;
}

} // namespace talus
