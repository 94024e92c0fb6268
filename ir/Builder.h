#pragma once

#include "ir/Function.h"
#include "support/FunctionRef.h"

#include <optional>

namespace talus {

/// Adds instructions at one place in a block.
class Builder {
public:
  /// At the end of the block.
  Builder(Function& function, Block& block, Location location = {})
      : function(&function), block(&block), location(location) {}

  Function* function;
  Block* block;
  /// Given to each new instruction.
  Location location;
  /// Added to the flags of each new instruction, so they must be among `markFlags`.
  Flags flags = 0;

  // The same builder at another place.
  Builder in(Block& other) const { return at(other, 0); }
  Builder atStartOf(Block& other) const { return at(other, other.insts.size()); }
  Builder beforeTerminatorOf(Block& other) const { return at(other, 1); }

  /// Puts here an instruction that has been taken out of its block, or that is in none yet.
  void insert(Inst& inst);
  void insert(std::span<Inst* const> insts);

  Inst* create(Operation operation, const std::vector<Type>& results = {});
  Value* value(Operation operation, Type result);

  Value* constant(Type type, Literal literal) { return value(op::Constant{literal.as(type)}, type); }
  Value* integer(int64_t number) { return constant(Type::integer(), Literal::ofInteger(number)); }
  Value* boolean(bool truth) { return constant(Type::boolean(), Literal::ofInteger(truth)); }
  Value* real(Type type, double number) { return constant(type, Literal::ofReal(number)); }
  Value* string(std::string_view text) { return constant(Type::string(), Literal::ofText(text)); }
  Value* defaultOf(Type type) { return value(op::Default{}, type); }

  /// Any `op::Unary` or `op::Binary` whose result has the type of its first operand.
  Value* unary(Op op, Value* operand) { return value({op, op::Unary{operand}}, operand->type); }
  Value* binary(Op op, Value* left, Value* right, Flags extraFlags = 0);
  Value* add(Value* left, Value* right) { return binary(Op::Add, left, right); }
  Value* subtract(Value* left, Value* right) { return binary(Op::Subtract, left, right); }
  Value* multiply(Value* left, Value* right) { return binary(Op::Multiply, left, right); }
  Value* scale(Value* tangent, Value* slope, Flags extraFlags = 0);
  Value* compare(Op op, Value* left, Value* right);
  Value* select(Value* condition, Value* ifTrue, Value* ifFalse);
  Value* convert(Value* operand, Type type);
  Value* math(MathFunction kind, const Values& arguments);

  /// With an empty path these two add no instruction.
  Value* extract(Value* base, op::Path path, ValueSpan subscripts = {});
  Value* update(Value* base, op::Path path, ValueSpan subscripts, Value* element, Flags extraFlags = 0);
  struct Taken {
    /// The base, with a default value at the path.
    Value* rest;
    Value* part;
  };
  Taken take(Value* base, op::Path path, ValueSpan subscripts);
  /// These two do not check the index.
  Value* elementAt(Value* array, Value* index);
  Value* withElement(Value* array, Value* index, Value* element, Flags extraFlags = 0);
  Value* count(Value* array) { return value(op::ArrayCount{array}, Type::integer()); }
  Value* allocate(Type array, Value* count) { return value(op::ArrayAllocate{count}, array); }
  Value* repeat(Value* element, Value* count);
  Value* appended(Value* array, Value* element) { return value(op::ArrayAppend{array, element}, array->type); }
  Value* withoutLast(Value* array) { return value(op::ArrayDropLast{array}, array->type); }
  /// Each `{}` of the message stands for the next of `details`.
  void check(Value* condition, std::string_view message, ValueSpan details = {});

  Value* functionRef(Function& callee, const std::vector<Type>& genericArguments = {});
  /// The captures are the callee's last parameters.
  Value* closure(Value* callee, ValueSpan captures);
  Values apply(Value* callee, ValueSpan arguments);
  Values call(Function& callee, ValueSpan arguments) { return apply(functionRef(callee), arguments); }
  /// The first argument is the count of calls. In its place the callee gets each index.
  Values parallelMap(Value* callee, ValueSpan arguments);
  void yield(const Values& values) { create(op::Yield{values}); }
  void returnValues(const Values& values) { create(op::Return{values}); }

  // Each callback fills a body and gives what it yields.
  using Arm = FunctionRef<Values(Builder&)>;
  Values ifThenElse(Value* condition, Arm ifTrue, Arm ifFalse);
  using ForBody = FunctionRef<Values(Builder&, Value* index, Values carried)>;
  Values forLoop(Value* begin, Value* end, ValueSpan initial, ForBody body, Flags extraFlags = 0);
  /// The body gives whether to run again, and then the next values.
  using WhileBody = FunctionRef<Values(Builder&, Values carried)>;
  Values whileLoop(ValueSpan initial, WhileBody body);

private:
  Builder at(Block& other, size_t staying) const;

  /// How many of the block's instructions stay after the new ones.
  size_t following = 0;
};

/// The value of a `constant` or a `default`, if it is an `Int`; a `Bool`; a `Double` or a `Float`.
std::optional<int64_t> integerConstant(const Value* value);
std::optional<bool> booleanConstant(const Value* value);
std::optional<double> realConstant(const Value* value);

} // namespace talus
