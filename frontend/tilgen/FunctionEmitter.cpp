// A function's entry and exits, its blocks and its variables.
#include "frontend/tilgen/FunctionEmitter.h"

#include "support/Diagnostics.h"

namespace talus::tilgen {
namespace {

/// Gives a value the name of its variable, unless it has one.
Value* named(Value* value, const ast::VarDecl& variable) {
  if (value->name.empty() && !variable.name.empty() && variable.name != "_") value->name = intern(variable.name);
  return value;
}

bool isCell(const Value* value) { return value->type.is(TypeKind::Cell); }

} // namespace

void FunctionEmitter::emitBody() {
  std::vector<const ast::VarDecl*> parameters = allParameters(decl);
  size_t firstCapture = parameters.size() - decl.captures.size();
  for (size_t i = 0; i < parameters.size(); ++i) {
    Value* argument = named(function.entry().arguments[i], *parameters[i]);
    if (i < firstCapture)
      bind(*parameters[i], argument);
    else
      bindings[parameters[i]] = argument;
  }
  if (decl.instance) bind(*decl.instance, nullptr);
  emitBlock(*decl.body);
  Locating atEnd(*this, decl.body->end);
  if (decl.result->isVoid())
    emitReturn(builder.defaultOf(voidType()));
  else
    terminate(op::Unreachable{});
}

void FunctionEmitter::emitReturn(Value* result) {
  Values results{result};
  std::vector<const ast::VarDecl*> parameters = allParameters(decl);
  for (size_t i = 0; i < parameters.size(); ++i)
    if (function.parameters[i].owned) results.push_back(readVariable(*parameters[i]));
  leaveLoopsDownTo(0);
  terminate(op::Return{results});
}

FunctionEmitter::Label FunctionEmitter::makeLabel(const std::vector<Type>& arguments) {
  return {.block = function.createBlock(arguments), .loopDepth = loopIsLeft.size()};
}

void FunctionEmitter::startBlock(Label& label) {
  builder.block = label.block;
  isReachable = label.isReached;
  if (isReachable) region->push_back(label.block);
}

void FunctionEmitter::leaveLoopsDownTo(size_t depth) {
  if (!isReachable) return;
  for (size_t loop = depth; loop < loopIsLeft.size(); ++loop) loopIsLeft[loop] = true;
}

Successor FunctionEmitter::edgeTo(Label& label, Values arguments) {
  label.isReached |= isReachable;
  leaveLoopsDownTo(label.loopDepth);
  return {label.block, std::move(arguments)};
}

void FunctionEmitter::terminate(Operation terminator, std::vector<Successor> successors) {
  builder.create(std::move(terminator))->successors = std::move(successors);
  builder.block = function.createBlock();
  isReachable = false;
}

void FunctionEmitter::jump(Label& label, Values arguments) {
  terminate(op::Branch{}, {edgeTo(label, std::move(arguments))});
}

void FunctionEmitter::continueAt(Label& label) {
  if (!label.isReached) return;
  jump(label);
  startBlock(label);
}

void FunctionEmitter::require(Value* condition, Label& otherwise) {
  // `while true` gets no edge to its exit, so that the code after it counts as reached only if a `break` leads there.
  if (booleanConstant(condition) == true) return;
  Label next = makeLabel();
  terminate(op::CondBranch{condition}, {edgeTo(next), edgeTo(otherwise)});
  startBlock(next);
}

void FunctionEmitter::bind(const ast::VarDecl& variable, Value* value) {
  if (!variable.isGlobal) {
    bool needsCell = variable.isMutable || variable.isInout || !value;
    Value* binding = needsCell ? builder.value(op::Variable{}, Type::cell(lower(variable.type))) : value;
    bindings[&variable] = named(binding, variable);
    if (!needsCell) return;
  } else if (value && value->type.is(TypeKind::Function)) {
    // Top-level code then uses the closure itself instead of reading the global, so its calls can become direct.
    bindings[&variable] = value;
  }
  if (value) writeVariable(variable, value);
}

Value* FunctionEmitter::readVariable(const ast::VarDecl& variable) {
  if (auto found = bindings.find(&variable); found != bindings.end()) {
    Value* binding = found->second;
    return isCell(binding) ? named(builder.value(op::Load{binding}, binding->type.element()), variable) : binding;
  }
  if (!variable.isGlobal) internalError(format("'{}' is read where it has no value", variable.name));
  return named(builder.value(op::GlobalGet{parent.globalFor(variable)}, lower(variable.type)), variable);
}

void FunctionEmitter::writeVariable(const ast::VarDecl& variable, Value* value) {
  named(value, variable);
  if (variable.isGlobal) {
    builder.create(op::GlobalSet{parent.globalFor(variable), value});
    return;
  }
  auto found = bindings.find(&variable);
  if (found == bindings.end() || !isCell(found->second))
    internalError(format("'{}' is written, but is no variable", variable.name));
  builder.create(op::Store{found->second, value});
}

} // namespace talus::tilgen
