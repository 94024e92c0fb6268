#include "frontend/tilgen/CBridge.h"

#include "ir/CFunctions.h"
#include "ir/RuntimeFunctions.h"
#include "support/Format.h"

#include <algorithm>

namespace talus::tilgen {
namespace {

constexpr int someTag = 1, somePayload = firstPayloadField + someTag;

bool isNamed(Type type, const library::Declaration& known) {
  return type.is(TypeKind::Nominal) && type.name() == known.path;
}

bool isPointer(Type type) { return isOpaquePointer(type) || isNamed(type, library::optional); }

/// The path to the elements of an array, a matrix or a tensor.
std::optional<Indices> pathToElements(Type type) {
  if (type.isArray()) return Indices();
  if (!isNamed(type, library::matrix) && !isNamed(type, library::tensor)) return std::nullopt;
  return Indices{static_cast<int>(type.fields().size()) - 1};
}

/// The payload of `nil` is all zeros, and so is the null pointer.
Value* withoutOptional(Builder& builder, Value* value) {
  return isNamed(value->type, library::optional) ? builder.extract(value, {somePayload, 0}) : value;
}

/// Undoes that, for a value that is to have `type`.
Value* withOptional(Builder& builder, Value* value, Type type) {
  if (!isNamed(type, library::optional)) return value;
  Value* isNull = builder.compare(Op::Equal, builder.extract(value, {0}), builder.integer(0));
  Value* tag = builder.select(isNull, builder.integer(0), builder.integer(someTag));
  return builder.update(builder.update(builder.defaultOf(type), {tagField}, {}, tag), {somePayload, 0}, {}, value);
}

Value* argumentForC(Module& module, Builder& builder, Value* value, bool isInout) {
  if (std::optional<Indices> path = pathToElements(value->type)) return builder.extract(value, *path);
  if (value->type.is(TypeKind::String))
    return callRuntime(module, builder, RuntimeFunction::StringConcatenate, {value, builder.string({"\0", 1})}).front();
  value = withoutOptional(builder, value);
  if (isInout) return builder.value(op::ArrayLiteral{Values{value}}, Type::array(value->type));
  // An `int` goes in the low half of a register or of a word on the stack.
  return value->type.is(TypeKind::Nominal) ? builder.extract(value, {0}) : value;
}

/// The final value of an `inout` parameter, from the array that C has written.
Value* finalValue(Builder& builder, Value* parameter, Value* written) {
  if (std::optional<Indices> path = pathToElements(parameter->type))
    return builder.update(parameter, *path, {}, written);
  return withOptional(builder, builder.elementAt(written, builder.integer(0)), parameter->type);
}

Value* resultFromC(Builder& builder, Value* result, Type type) {
  if (!type.is(TypeKind::Nominal)) return result;
  // The high half of the register means nothing.
  if (Value* half = isInt32(type) ? builder.integer(32) : nullptr)
    result = builder.binary(Op::ShiftRight, builder.binary(Op::ShiftLeft, result, half), half);
  Type wrapped = isNamed(type, library::optional) ? type.arguments().front() : type;
  return withOptional(builder, builder.value(op::Aggregate{Values{result}}, wrapped), type);
}

FunctionHeader headerOfCallee(const Function& bridge, std::string_view symbol, const Values& arguments) {
  Type result = bridge.results.front();
  FunctionHeader header{.name = format("{} for {}", symbol, bridge.name),
                        .sourceName = bridge.sourceName,
                        .home = bridge.home,
                        .location = bridge.location,
                        .linkage = Linkage::Public,
                        .convention = Convention::C,
                        .results = {result.is(TypeKind::Nominal) ? Type::integer() : result}};
  if (std::ranges::any_of(bridge.parameters, isPointer, &Parameter::type)) header.name += takesPointerWords;
  if (isPointer(result)) header.name += givesPointerWords;
  for (size_t i = 0; i < arguments.size(); ++i) {
    header.parameters.push_back({arguments[i]->type, bridge.parameters[i].owned});
    if (bridge.parameters[i].owned) header.results.push_back(arguments[i]->type);
  }
  return header;
}

} // namespace

void defineCBridge(Module& module, Function& bridge, std::string_view symbol) {
  // Its instructions have no place of their own, so a message or a stop names that of the call.
  Builder builder(bridge, bridge.createEntry());
  const Values& parameters = bridge.entry().arguments;
  Values arguments;
  for (size_t i = 0; i < parameters.size(); ++i)
    arguments.push_back(argumentForC(module, builder, parameters[i], bridge.parameters[i].owned));
  Values given = builder.call(*module.createFunction(headerOfCallee(bridge, symbol, arguments)), arguments);
  Values results{resultFromC(builder, given.front(), bridge.results.front())};
  for (size_t i = 0; i < parameters.size(); ++i)
    if (bridge.parameters[i].owned) results.push_back(finalValue(builder, parameters[i], given[results.size()]));
  builder.returnValues(results);
}

} // namespace talus::tilgen
