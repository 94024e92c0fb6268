// Writes the code behind `derived` instructions: one function for each operation and type, such as `$zero<[Double]>`.
// The function for an array or an aggregate calls those for its parts.
#pragma once

#include "ir/Builder.h"
#include "ir/Module.h"

#include <functional>

namespace talus {

/// `<Double, [Int]>`, or nothing for no types.
std::string spellArguments(const std::vector<Type>& types);

class DerivedFunctions;
struct Recipe;

/// Appends to the body of a derived function.
class Writer : public Builder {
public:
  Writer(DerivedFunctions& functions, const Builder& builder) : Builder(builder), functions(functions) {}

  DerivedFunctions& functions;

  /// Calls the recipe's function for these arguments. If the first is a scalar, it writes the code in place instead.
  Values deriveAll(const Recipe& recipe, const Values& arguments);
  /// Likewise, and gives the first result.
  Value* derive(const Recipe& recipe, const Values& arguments) { return deriveAll(recipe, arguments).front(); }

  Value* field(Value* aggregate, size_t index) { return extract(aggregate, {static_cast<int>(index)}); }
  Value* equals(Value* left, Value* right) { return compare(Op::Equal, left, right); }

  /// Runs `step` for each index of an array, handing `state` from one to the next.
  Values forEachIndex(Value* array, const Values& state, FunctionRef<Values(Writer&, Value* index, Values state)> step);
  /// An array of `type`, as long as `array`.
  Value* tabulate(Type type, Value* array, FunctionRef<Value*(Writer&, Value* index)> element);
  /// Gives what `step` gives, unless `field` is the payload of a case that the enum `whole` is not. Then it gives
  /// `otherwise`.
  Values ifPresent(Value* whole, size_t field, const Values& otherwise, FunctionRef<Values(Writer&)> step);
};

/// How to write one operation for any type. There is one for each `DerivedOperation`, and some that only serve others.
struct Recipe {
  /// What the names of its functions start with.
  std::string_view name;
  /// From the types of the arguments.
  std::vector<Type> (*results)(const std::vector<Type>& arguments);
  Values (*write)(Writer& writer, const Values& arguments);
  /// The position of the parameter that it changes in place, if any.
  int ownedParameter = -1;
};

/// Makes a `Recipe::write` of a function that names its arguments.
template <Values (*Write)(Writer&, Value*)> Values spread(Writer& writer, const Values& arguments) {
  return Write(writer, arguments[0]);
}
template <Values (*Write)(Writer&, Value*, Value*)> Values spread(Writer& writer, const Values& arguments) {
  return Write(writer, arguments[0], arguments[1]);
}
template <Values (*Write)(Writer&, Value*, Value*, Value*)> Values spread(Writer& writer, const Values& arguments) {
  return Write(writer, arguments[0], arguments[1], arguments[2]);
}

/// The derived functions of one module. Each is written when it is first asked for.
class DerivedFunctions {
public:
  /// Gives the function with which a type meets a requirement, or null.
  using Customization = std::function<Function*(std::string_view requirement, Type self)>;

  DerivedFunctions(Module& module, Customization customization)
      : module(module), customization(std::move(customization)) {}

  Function& get(DerivedOperation operation, const std::vector<Type>& arguments);
  Function& get(const Recipe& recipe, const std::vector<Type>& arguments);

  Module& module;
  Customization customization;

private:
  std::unordered_map<std::string, Function*> written;
};

extern const Recipe describeRecipe, equalRecipe;
extern const Recipe zeroRecipe, liftRecipe, projectRecipe, moveRecipe, scaledRecipe, dotRecipe;
extern const Recipe scalarCountRecipe, flattenRecipe, unflattenRecipe;

/// A field of a differentiable aggregate.
struct Part {
  enum Role : uint8_t {
    Differentiable,
    /// An enum's tag, or a `@_shape` member. The tangent has the same value.
    Shape,
    LeftOut,
  };
  Role role;
  Type type;
  size_t field;
  /// Its position in the `TangentVector`, unless it is left out.
  size_t tangentField;
};

std::vector<Part> partsOf(Type aggregate);
std::vector<Part> partsOf(Type aggregate, Part::Role role);
/// The number of differentiable scalars, if all values of the type have one shape.
std::optional<int64_t> fixedScalarCount(Type type);

// For `Recipe::results`.
template <Type (*Make)()> std::vector<Type> gives(const std::vector<Type>& /*arguments*/) { return {Make()}; }
inline std::vector<Type> givesFirstType(const std::vector<Type>& arguments) { return {arguments.front()}; }

} // namespace talus
