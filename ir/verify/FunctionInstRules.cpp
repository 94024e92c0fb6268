#include "ir/verify/FunctionInstRules.h"

#include "ir/Views.h"

#include <algorithm>

namespace talus::verify {
namespace {

Type aFunction(Type type) {
  require(type.is(TypeKind::Function), "it needs a function, not '{}'", type);
  return type;
}

Type aFunction(Type type, FunctionKind kind) {
  requireType(type, Type::function(kind, aFunction(type).parameters(), type.results()), "a function");
  return type;
}

Type withKind(Type function, FunctionKind kind) {
  return Type::function(kind, function.parameters(), function.results());
}

void append(Types& types, const Types& more) { types.insert(types.end(), more.begin(), more.end()); }

Types parameterTypes(Type function) {
  Types types;
  for (const Parameter& parameter : function.parameters()) types.push_back(parameter.type);
  return types;
}

Types arraysOf(Types types) {
  for (Type& type : types) type = Type::array(type);
  return types;
}

void requireMode(DerivativeKind kind) {
  require(kind == DerivativeKind::Jvp || kind == DerivativeKind::Vjp, "it needs [jvp] or [vjp]");
}

} // namespace

Type FunctionInstRules::callee() const { return aFunction(operand(0)); }

Types FunctionInstRules::callOperands() const {
  Types types{callee()};
  append(types, parameterTypes(callee()));
  return types;
}

Types FunctionInstRules::differentiatedParameters() const {
  op::Wrt wrt = Call(inst).wrt;
  requireIndices(wrt, callee().parameters().size(), "parameter");
  Types types;
  for (int index : wrt) types.push_back(callee().parameters()[index].type);
  return types;
}

const Function& FunctionInstRules::namedFunction() const {
  require(inst.namedFunction() != nullptr, "it names no function");
  return *inst.namedFunction();
}

void FunctionInstRules::functionRef() const {
  const Function& function = namedFunction();
  Types arguments = inst.as<op::FunctionRef>().genericArguments;
  require(arguments.size() == function.genericCount, "'{}' takes {} generic arguments", function.name,
          function.genericCount);
  gives({function.type().substituted(arguments)});
}

void FunctionInstRules::requirementRef() const {
  auto reference = inst.as<op::RequirementRef>();
  require(!reference.requirement.empty() && !reference.types.empty(), "it needs a requirement and a type");
  aFunction(result(), FunctionKind::Thin);
}

void FunctionInstRules::closure() const {
  std::vector<Parameter> parameters = aFunction(operand(0), FunctionKind::Thin).parameters();
  size_t captureCount = inst.as<op::Closure>().captures.size();
  require(captureCount <= parameters.size(), "it has more captures than the function has parameters");
  Types operands = callOperands();
  operands.erase(operands.begin() + 1, operands.end() - static_cast<ptrdiff_t>(captureCount));
  parameters.resize(parameters.size() - captureCount);
  is(operands, {Type::function(FunctionKind::Closure, parameters, callee().results())});
}

void FunctionInstRules::apply() const { is(callOperands(), callee().results()); }

void FunctionInstRules::map() const {
  Types operands = callOperands();
  require(operands.size() > 1 && operands[1].is(TypeKind::Int), "the callee must take an Int first");
  is(operands, arraysOf(callee().results()));
}

void FunctionInstRules::jvp() const {
  Types operands = callOperands();
  append(operands, differentiatedParameters());
  Types results = callee().results();
  unsigned order = inst.as<op::Jvp>().order;
  require(order >= 1, "an order is at least 1");
  require(results.empty() || order < inst.results.size(), "it has too few results for order {}", order);
  for (unsigned k = 0; k < order && !results.empty(); ++k) append(results, callee().results());
  is(operands, results);
}

void FunctionInstRules::taylorSeries() const {
  Types operands = callOperands();
  append(operands, differentiatedParameters());
  operands.push_back(Type::integer());
  Types results = callee().results();
  append(results, arraysOf(results));
  is(operands, results);
}

void FunctionInstRules::vjp() const {
  Types operands = callOperands();
  Types results = callee().results();
  append(operands, results);
  append(results, differentiatedParameters());
  is(operands, results);
}

void FunctionInstRules::trace() const {
  Types operands = callOperands();
  append(operands, differentiatedParameters());
  is(operands, callee().results());
}

void FunctionInstRules::tapedApply() const {
  requireIndices(inst.as<op::TapedApply>().wrt, callee().parameters().size(), "parameter");
  Types results = callee().results();
  results.push_back(Type::keptTape());
  is(callOperands(), results);
}

void FunctionInstRules::tapedVjp() const {
  Types operands = callOperands();
  append(operands, callee().results());
  append(operands, {Type::keptTape(), Type::array(Type::integer())});
  is(operands, differentiatedParameters());
}

void FunctionInstRules::canDifferentiate() const {
  auto query = inst.as<op::CanDifferentiate>();
  requireMode(query.mode);
  requireIndices(query.wrt, callee().parameters().size(), "parameter");
  is(callOperands(), {Type::boolean()});
}

/// A differential maps the arguments' tangents to the values', and a pullback maps the other way.
void FunctionInstRules::withRule() const {
  DerivativeKind mode = inst.as<op::WithRule>().mode;
  requireMode(mode);
  Types values = parameterTypes(callee());
  Types arguments = callee().results();
  if (mode == DerivativeKind::Jvp) std::swap(values, arguments);
  Types operands{callee()};
  append(operands, values);
  append(operands, arguments);
  is(operands, values);
}

void FunctionInstRules::witnessFunction() const {
  DerivativeKind mode = inst.as<op::WitnessFunction>().mode;
  bool isTrace = mode == DerivativeKind::Trace;
  if (!isTrace) requireMode(mode);
  aFunction(result(), FunctionKind::Thin);
  auto [first, last] = declarations.witnesses.equal_range(namedFunction().name);
  auto found = std::find_if(first, last, [&](const auto& entry) { return entry.second->isNamedBy(inst); });
  require(found != last, "the module declares no such witness of '{}'", namedFunction().name);
  require(isTrace ? found->second->hasTrace : found->second->missing != mode, "the witness lacks that mode");
}

void FunctionInstRules::bundle() const {
  Types operands{withKind(aFunction(result(), FunctionKind::Differentiable), FunctionKind::Closure)};
  if (auto bundle = inst.match<op::DifferentiableFunction>())
    append(operands, {aFunction(bundle->jvp->type), aFunction(bundle->vjp->type)});
  takes(operands);
}

void FunctionInstRules::bundleExtract() const {
  auto [bundle, member] = inst.as<op::DifferentiableFunctionExtract>();
  aFunction(bundle->type, FunctionKind::Differentiable);
  if (member == DerivativeKind::Original) return gives({withKind(bundle->type, FunctionKind::Closure)});
  requireMode(member);
  aFunction(result());
}

} // namespace talus::verify
