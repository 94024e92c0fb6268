// Writes the operations that every type has, as one function for each operation and type.
#pragma once

#include "ir/Builder.h"
#include "ir/Module.h"

#include <functional>

namespace talus {

/// `<Double, [Int]>`, or nothing for no types.
std::string spellArguments(const std::vector<Type>& types);

class DerivedOperations;
struct Operation;

/// Appends to the body of a derived operation.
class Writer : public Builder {
public:
  Writer(DerivedOperations& operations, const Builder& builder) : Builder(builder), operations(operations) {}

  DerivedOperations& operations;

  /// Applies an operation, most often to a part of this one's operand. It is written in place for a scalar.
  Values deriveAll(const Operation& operation, Values operands);
  Value* derive(const Operation& operation, Values operands) { return deriveAll(operation, std::move(operands))[0]; }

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

struct Operation {
  std::string_view name;
  /// From the types of the operands.
  std::vector<Type> (*results)(const std::vector<Type>& operands);
  Values (*write)(Writer& writer, const Values& operands);
  /// The operand that it changes in place, if any.
  int ownedOperand = -1;
};

class DerivedOperations {
public:
  /// Gives the function with which a type meets a requirement, or null.
  using Customization = std::function<Function*(std::string_view requirement, Type self)>;

  DerivedOperations(Module& module, Customization customization)
      : module(module), customization(std::move(customization)) {}

  /// For the `text` of a `derived` instruction.
  Function& get(std::string_view name, const std::vector<Type>& operands);
  Function& get(const Operation& operation, const std::vector<Type>& operands);

  Module& module;
  Customization customization;

private:
  std::unordered_map<std::string, Function*> written;
};

extern const Operation describeOperation, equalOperation;
extern const Operation zeroOperation, liftOperation, projectOperation, moveOperation, scaledOperation, dotOperation;
extern const Operation scalarCountOperation, flattenOperation, unflattenOperation;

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

template <Type (*Make)()> std::vector<Type> gives(const std::vector<Type>& /*operands*/) { return {Make()}; }
inline std::vector<Type> givesFirstType(const std::vector<Type>& operands) { return {operands[0]}; }

} // namespace talus
