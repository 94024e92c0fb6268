// The TIL function behind each entry. For the gradient of `f(x, n)` with respect to `x`, it does what this would:
//
//   func thunk(frame: Int) {
//     let x = read(slot 0), n = read(slot 1)
//     let (value, (d_x,)) = hostGradient((x,), { point in f(point.0, n) })
//     write(value, slot 2); write(d_x, slot 3)
//   }
//
// The differentiated arguments travel as one tuple, so that each operator of `TalusHost` serves every function.
#include "backend/host/CInterface.h"
#include "backend/host/CTypes.h"
#include "backend/host/Marshal.h"
#include "serialization/ModuleFile.h"

#include <algorithm>
#include <map>

namespace talus::host {
namespace {

Value* tupleOf(Builder& builder, ValueSpan values) {
  return builder.value(op::Aggregate{values}, Type::tuple(typesOf(values)));
}

Values elementsOf(Builder& builder, Value* tuple) {
  Values elements;
  for (size_t i = 0; i < tuple->type.fields().size(); ++i)
    elements.push_back(builder.extract(tuple, {static_cast<int>(i)}));
  return elements;
}

std::string_view operatorName(EntryKind kind) {
  switch (kind) {
  case EntryKind::Gradient: return library::hostGradient.name;
  case EntryKind::Jvp: return library::hostJvp.name;
  case EntryKind::Vjp: return library::hostVjp.name;
  case EntryKind::Jacobian: return library::hostJacobian.name;
  case EntryKind::Hessian: return library::hostHessian.name;
  case EntryKind::Hvp: return library::hostHvp.name;
  case EntryKind::JacobianSparsity: return library::hostJacobianPattern.name;
  case EntryKind::SparseJacobian: return library::hostSparseJacobian.name;
  case EntryKind::HessianSparsity: return library::hostHessianPattern.name;
  case EntryKind::SparseHessian: return library::hostSparseHessian.name;
  case EntryKind::Value: break;
  }
  internalError("an entry for a value calls no operator");
}

class ThunkBuilder {
public:
  ThunkBuilder(const CInterface& interface, ModuleFile& support)
      : interface(interface), support(support.readWhole()), module(std::make_unique<Module>(interface.thunkModule())) {}

  std::unique_ptr<Module> run() {
    module->imports = {std::string(library::coreModule), support->name, interface.module};
    Builder initializer =
        define({.name = module->initializerName(), .linkage = Linkage::Public, .results = {Type::tuple({})}});
    initializer.returnValues({tupleOf(initializer, {})});
    for (size_t number = 0; auto [exported, entry] : interface.allEntries())
      if (interface.holds(number++, *entry)) addThunk(*exported, *entry);
    return std::move(module);
  }

private:
  Builder define(FunctionHeader header) {
    header.home = module->name;
    Function& function = *module->createFunction(std::move(header));
    return {function, function.createEntry(), function.location};
  }

  Function& declare(FunctionHeader header) {
    if (Function* declared = module->findFunction(header.name)) return *declared;
    // The passes find a function's hand-written rules in the module that defines it.
    header.rules.clear();
    return *module->createFunction(std::move(header));
  }

  /// Declares the operator of `TalusHost` for this kind of derivative.
  Function& operatorFor(EntryKind kind) {
    std::string_view name = operatorName(kind);
    auto found = std::ranges::find(support->functions(), name, &Function::sourceName);
    if (found == support->functions().end()) internalError(format("{} lacks {}", support->name, name));
    return declare(**found);
  }

  /// Gives the function's result, unless that is `Void`, and then the final values of its `inout` parameters.
  Values callOriginal(Builder& builder, const Export& original, Values arguments) {
    if (const std::optional<Global>& global = original.global) {
      module->globals.push_back({global->name, global->type, global->linkage});
      return {builder.value(op::GlobalGet{global->name}, global->type)};
    }
    if (original.takesSelf) std::ranges::rotate(arguments, arguments.begin() + 1);
    Values results = builder.call(declare(original.function), arguments);
    if (results.front()->type == Type::tuple({})) results.erase(results.begin());
    return results;
  }

  /// The original as a closure that takes the tuple `point` of the differentiated arguments, and gives one result.
  /// It captures the other arguments, which are its function's parameters after `point`.
  Value* closureOver(Builder& outer, const Export& original, const Entry& entry, ValueSpan arguments, Value* point) {
    FunctionHeader header{.name = interface.thunkSymbol(entry) + ".closure",
                          .location = original.function.location,
                          .parameters = {{point->type}}};
    Values captures;
    auto isDifferentiated = [&](size_t index) { return std::ranges::count(entry.wrt, static_cast<int>(index)) != 0; };
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (isDifferentiated(i)) continue;
      captures.push_back(arguments[i]);
      header.parameters.push_back({arguments[i]->type});
    }
    // The entries share it, and so share the library's code that is specialized for it.
    Function*& code = closures[{original.function.name, entry.wrt}];
    if (code) return outer.closure(outer.functionRef(*code), captures);
    Builder inner = define(std::move(header));
    code = inner.function;
    const Values& parameters = inner.block->arguments;
    Values passed;
    for (int element = 0, capture = 1; passed.size() < arguments.size();)
      passed.push_back(isDifferentiated(passed.size()) ? inner.extract(parameters[0], {element++})
                                                       : parameters[capture++]);
    Values results = callOriginal(inner, original, passed);
    Value* result = results.size() == 1 ? results.front() : tupleOf(inner, results);
    inner.function->results = {result->type};
    inner.returnValues({result});
    return outer.closure(outer.functionRef(*code), captures);
  }

  /// The closure that gives the derivative of `closure` along `direction`, at its point.
  Value* closureAlong(Builder& outer, const Entry& entry, Value* closure, Value* direction) {
    Type point = closure->type.parameters().front().type;
    Type result = closure->type.results().front();
    Builder inner = define({.name = interface.thunkSymbol(entry) + ".along",
                            .location = outer.location,
                            .parameters = {{point}, {closure->type}, {direction->type}},
                            .results = {result.tangent()}});
    Value* jvp = inner.functionRef(operatorFor(EntryKind::Jvp), {point, result});
    inner.returnValues({inner.extract(inner.apply(jvp, inner.block->arguments).front(), {1})});
    return outer.closure(outer.functionRef(*inner.function), Values{closure, direction});
  }

  /// Calls the entry's operator, and gives a value for each of the entry's outputs.
  Values differentiate(Builder& builder, const Export& original, const Entry& entry, ValueSpan inputs) {
    ValueSpan arguments = inputs.first(original.function.parameters.size());
    ValueSpan further = inputs.subspan(arguments.size());
    Values chosen;
    for (int index : entry.wrt) chosen.push_back(arguments[index]);
    Value* point = tupleOf(builder, chosen);
    Value* closure = closureOver(builder, original, entry, arguments, point);
    for (unsigned i = 0; i < entry.directions; ++i, further = further.subspan(chosen.size()))
      closure = closureAlong(builder, entry, closure, tupleOf(builder, further.first(chosen.size())));
    Values operands{point, closure};
    bool isDirection = entry.kind == EntryKind::Jvp || entry.kind == EntryKind::Hvp;
    if (!further.empty()) operands.push_back(isDirection ? tupleOf(builder, further) : further.front());
    Value* callee = builder.functionRef(operatorFor(entry.kind), {point->type, closure->type.results().front()});
    Value* result = builder.apply(callee, operands).front();
    switch (entry.kind) {
    case EntryKind::Jvp:
    case EntryKind::Hvp: return elementsOf(builder, result);
    case EntryKind::Gradient:
    case EntryKind::Vjp: {
      // The operator gives the value, and a tuple with an adjoint for each differentiated argument.
      Values outputs = elementsOf(builder, builder.extract(result, {1}));
      outputs.insert(outputs.begin(), builder.extract(result, {0}));
      return outputs;
    }
    case EntryKind::Value:
    case EntryKind::Jacobian:
    case EntryKind::Hessian:
    case EntryKind::JacobianSparsity:
    case EntryKind::SparseJacobian:
    case EntryKind::HessianSparsity:
    case EntryKind::SparseHessian: break;
    }
    return {result};
  }

  void addThunk(const Export& original, const Entry& entry) {
    Builder builder = define({.name = interface.thunkSymbol(entry),
                              .location = original.function.location,
                              .linkage = Linkage::Public,
                              .parameters = {{Type::integer()}},
                              .results = {Type::tuple({})}});
    Marshal marshal(*module);
    Value* slot = builder.block->arguments.front();
    Values inputs;
    for (const auto& [name, type] : entry.inputs) {
      inputs.push_back(marshal.readArgument(builder, type, slot, name));
      slot = offsetBy(builder, slot, slotCount(type) * wordSize);
    }
    Values outputs = entry.kind == EntryKind::Value ? callOriginal(builder, original, inputs)
                                                    : differentiate(builder, original, entry, inputs);
    if (entry.bufferSymbol.empty()) {
      for (Value* output : outputs) {
        marshal.writeResult(builder, output, slot);
        slot = offsetBy(builder, slot, wordSize);
      }
    } else {
      marshal.writeResultsOrFill(builder, entry.outputs, outputs, slot);
    }
    marshal.forgetLentArrays(builder);
    builder.returnValues({tupleOf(builder, {})});
  }

  const CInterface& interface;
  std::unique_ptr<Module> support;
  std::unique_ptr<Module> module;
  std::map<std::pair<std::string, Indices>, Function*> closures;
};

} // namespace

std::unique_ptr<Module> buildThunks(const CInterface& interface, ModuleFile& support) {
  return ThunkBuilder(interface, support).run();
}

} // namespace talus::host
