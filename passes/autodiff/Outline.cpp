#include "passes/autodiff/Outline.h"

#include "ir/Cloner.h"
#include "ir/Views.h"
#include "ir/edit/Uses.h"
#include "passes/analysis/Checkpoints.h"

namespace talus::autodiff {
namespace {

/// Constants and callees are copied into the new function. As parameters, they would be unknown.
bool isRemade(const Value* value) {
  return value->def && (value->def->op == Op::Constant || value->def->op == Op::Default ||
                        value->def->op == Op::FunctionRef || value->def->op == Op::WitnessFunction ||
                        value->def->op == Op::DifferentiableFunctionExtract || value->def->op == Op::Closure);
}

class Outliner : public Cloner {
public:
  explicit Outliner(const Values& free) {
    for (Value* value : free) include(value);
  }

  Outlined finish(Differentiator& differentiator, const Function& parent, std::vector<Parameter> parameters,
                  std::vector<Type> results, FunctionRef<Values(Builder&, ValueSpan own)> body) {
    size_t ownCount = parameters.size();
    for (Value* capture : captures) parameters.push_back({capture->type});
    Function& function = differentiator.createFunction(
        parent.name + ".$part", Type::function(FunctionKind::Thin, parameters, std::move(results)), parent);
    ValueSpan arguments = function.entry().arguments;
    map(captures, arguments.subspan(ownCount));
    for (size_t i = 0; i < captures.size(); ++i) arguments[ownCount + i]->name = captures[i]->name;
    Builder builder(function, function.entry());
    for (const Inst* inst : remade) clone(builder, *inst);
    builder.returnValues(body(builder, arguments.first(ownCount)));
    return {&function, captures};
  }

  void clone(Builder& builder, const Inst& inst) override {
    if (&inst != omitted) Cloner::clone(builder, inst);
  }

  const Inst* omitted = nullptr;

private:
  void include(Value* value) {
    if (!included.insert(value).second) return;
    if (!isRemade(value)) return captures.push_back(value);
    for (Value* operand : value->def->operands) include(operand);
    remade.push_back(value->def);
  }

  std::unordered_set<const Value*> included;
  Values captures;
  std::vector<const Inst*> remade;
};

} // namespace

Outlined outlineInstruction(Differentiator& differentiator, const Function& parent, const Inst& inst) {
  Outliner outliner(freeValues(inst));
  return outliner.finish(differentiator, parent, {}, typesOf(inst.results), [&](Builder& builder, ValueSpan) {
    outliner.clone(builder, inst);
    return outliner.mapped(inst.results);
  });
}

Outlined outlineStep(Differentiator& differentiator, const Function& parent, const Inst& inst) {
  Loop loop(inst);
  std::vector<Parameter> parameters;
  for (Value* argument : loop.body.arguments) parameters.push_back({argument->type, argument->type.isArray()});
  Outliner outliner(freeValues(loop.body));
  outliner.omitted = checkpointOf(loop.body);
  return outliner.finish(differentiator, parent, parameters, typesOf(loop.next), [&](Builder& builder, ValueSpan own) {
    outliner.cloneBody(builder, loop.body, own);
    return outliner.mapped(loop.next);
  });
}

} // namespace talus::autodiff
