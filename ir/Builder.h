#pragma once

#include "ir/Function.h"
#include "support/FunctionRef.h"

#include <optional>

namespace talus {

/// Appends instructions to a block.
class Builder {
public:
  Builder(Function& function, Block& block, Location location = {})
      : function(&function), block(&block), location(location) {}

  Function* function;
  Block* block;
  /// Given to each new instruction.
  Location location;
  uint16_t flags = 0;

  /// The same builder, at the end of another block.
  Builder in(Block& other) const;

  Inst* create(Op op, Values operands, const std::vector<Type>& results = {}, Attributes attributes = {});
  Value* value(Op op, Values operands, Type result, Attributes attributes = {});

  Value* integer(int64_t number);
  Value* boolean(bool truth);
  Value* real(Type type, double number);
  Value* string(std::string_view text);
  Value* defaultOf(Type type);

  /// The result has the type of the first operand.
  Value* unary(Op op, Value* operand);
  Value* binary(Op op, Value* left, Value* right, uint16_t extraFlags = 0);
  Value* add(Value* left, Value* right) { return binary(Op::Add, left, right); }
  Value* subtract(Value* left, Value* right) { return binary(Op::Subtract, left, right); }
  Value* multiply(Value* left, Value* right) { return binary(Op::Multiply, left, right); }
  Value* compare(Op op, Value* left, Value* right);
  Value* select(Value* condition, Value* ifTrue, Value* ifFalse);
  Value* convert(Value* operand, Type type);
  Value* math(MathFunction kind, Values operands);

  Value* extract(Value* base, Indices path, ValueSpan subscripts = {});
  Value* update(Value* base, Indices path, ValueSpan subscripts, Value* element, uint16_t extraFlags = 0);
  /// The results are the base with a default value at the path, and what was there.
  Inst* take(Value* base, Indices path, ValueSpan subscripts);
  /// Unchecked.
  Value* elementAt(Value* array, Value* index);
  Value* withElement(Value* array, Value* index, Value* element, uint16_t extraFlags = 0);
  Value* count(Value* array);
  /// Each `{}` of the message stands for the next of `details`.
  void check(Value* condition, std::string_view message, ValueSpan details = {});

  Value* functionRef(Function& callee, std::vector<Type> genericArguments = {});
  /// The captures are the callee's last parameters.
  Value* closure(Value* callee, ValueSpan captures);
  Values apply(Value* callee, ValueSpan arguments);
  Values call(Function& callee, ValueSpan arguments) { return apply(functionRef(callee), arguments); }
  void yield(Values values) { create(Op::Yield, std::move(values)); }
  void returnValues(Values values) { create(Op::Return, std::move(values)); }

  // Each callback fills a body and gives what it yields.
  using Arm = FunctionRef<Values(Builder&)>;
  Values ifThenElse(Value* condition, Arm ifTrue, Arm ifFalse);
  using ForBody = FunctionRef<Values(Builder&, Value* index, Values carried)>;
  Values forLoop(Value* begin, Value* end, ValueSpan initial, ForBody body, uint16_t extraFlags = 0);
  /// The body gives whether to run again, and then the next values.
  using WhileBody = FunctionRef<Values(Builder&, Values carried)>;
  Values whileLoop(ValueSpan initial, WhileBody body);
};

/// The value of a constant, or of a `default`, of that kind.
std::optional<int64_t> integerConstant(const Value* value);
std::optional<bool> booleanConstant(const Value* value);
std::optional<double> realConstant(const Value* value);

} // namespace talus
