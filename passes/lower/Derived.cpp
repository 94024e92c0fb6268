#include "passes/lower/Derived.h"

#include "ir/FlatTypes.h"
#include "support/Diagnostics.h"

namespace talus {
namespace {

constexpr unsigned largestTransparentBody = 80;

/// Whether it should always be inlined. A function with a loop never is. That keeps inlining finite, since a type can
/// contain itself only inside an array, and so each cycle of derived functions has one with a loop.
bool isSmall(const Function& function) {
  unsigned size = 0;
  walk(function, [&](const Inst& inst) { size += inst.op == Op::For ? largestTransparentBody : 1; });
  return size <= largestTransparentBody;
}

const Recipe& recipeFor(DerivedOperation operation) {
  switch (operation) {
  case DerivedOperation::Describe: return describeRecipe;
  case DerivedOperation::Equal: return equalRecipe;
  case DerivedOperation::Zero: return zeroRecipe;
  case DerivedOperation::Lift: return liftRecipe;
  case DerivedOperation::Project: return projectRecipe;
  case DerivedOperation::Move: return moveRecipe;
  case DerivedOperation::Scaled: return scaledRecipe;
  case DerivedOperation::Dot: return dotRecipe;
  case DerivedOperation::ScalarCount: return scalarCountRecipe;
  case DerivedOperation::Flatten: return flattenRecipe;
  case DerivedOperation::Unflatten: return unflattenRecipe;
  }
  internalError("a derived operation is out of range");
}

Part::Role roleOf(Type aggregate, size_t field) {
  Type type = aggregate.fields()[field];
  if (aggregate.is(TypeKind::Tuple)) return type.isDifferentiable() ? Part::Differentiable : Part::LeftOut;
  const NominalDecl& decl = aggregate.decl();
  if (decl.isEnum) return field == tagField ? Part::Shape : Part::Differentiable;
  if (decl.members[field].isShape) return Part::Shape;
  return isKeptInTangent(decl.members[field], type) ? Part::Differentiable : Part::LeftOut;
}

} // namespace

std::string spellArguments(const std::vector<Type>& types) {
  std::string text;
  for (Type type : types) text += (text.empty() ? "<" : ", ") + type.str();
  return text.empty() ? text : text + ">";
}

Values Writer::deriveAll(const Recipe& recipe, const Values& arguments) {
  Type type = arguments.front()->type;
  if (!type.isAggregate() && !type.isArray()) return recipe.write(*this, arguments);
  return call(functions.get(recipe, typesOf(arguments)), arguments);
}

Values Writer::forEachIndex(Value* array, const Values& state, FunctionRef<Values(Writer&, Value*, Values)> step) {
  Value* begin = integer(0);
  return forLoop(begin, count(array), state, [&](Builder& body, Value* index, Values carried) {
    Writer inner(functions, body);
    return step(inner, index, std::move(carried));
  });
}

Value* Writer::tabulate(Type type, Value* array, FunctionRef<Value*(Writer&, Value*)> element) {
  Value* room = allocate(type, count(array));
  return forEachIndex(array, {room}, [&](Writer& body, Value* index, Values state) {
    return Values{body.withElement(state[0], index, element(body, index), Initializes)};
  })[0];
}

Values Writer::ifPresent(Value* whole, size_t index, const Values& otherwise, FunctionRef<Values(Writer&)> step) {
  if (!whole->type.is(TypeKind::Nominal) || !whole->type.decl().isEnum) return step(*this);
  Value* tag = field(whole, tagField);
  auto present = [&](Builder& arm) {
    Writer inner(functions, arm);
    return step(inner);
  };
  return ifThenElse(equals(tag, integer(static_cast<int64_t>(index - firstPayloadField))), present,
                    [&](Builder&) { return otherwise; });
}

Function& DerivedFunctions::get(DerivedOperation operation, const std::vector<Type>& arguments) {
  return get(recipeFor(operation), arguments);
}

Function& DerivedFunctions::get(const Recipe& recipe, const std::vector<Type>& arguments) {
  std::string name = format("${}{}", recipe.name, spellArguments(arguments));
  Function*& function = written[name];
  if (function) return *function;
  FunctionHeader header{.name = std::move(name), .home = module.name, .results = recipe.results(arguments)};
  for (Type type : arguments)
    header.parameters.push_back({type, static_cast<int>(header.parameters.size()) == recipe.ownedParameter});
  function = module.createFunction(std::move(header));
  Writer writer(*this, Builder(*function, function->createEntry()));
  writer.returnValues(recipe.write(writer, function->entry().arguments));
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
  // `flatten` will refuse so wide a type, and counting could take hours.
  if (type.isArray() || leafCount(type) > mostLeaves) return std::nullopt;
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
