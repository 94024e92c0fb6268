#include "ir/verify/InstRules.h"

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

class FunctionInstRules : Signature {
public:
  FunctionInstRules(const Inst& inst, const Declarations& declarations)
      : Signature(inst), attributes(inst.attributes), declarations(declarations) {}

  void check() const {
    switch (inst.op) {
    case Op::FunctionRef: return functionRef();
    case Op::RequirementRef: return requirementRef();
    case Op::Closure: return closure();
    case Op::Apply: return is(callOperands(), callee().results());
    case Op::ParallelMap:
    case Op::LaneMap: return map();
    case Op::Jvp: return jvp();
    case Op::Vjp: return vjp();
    case Op::CanDifferentiate: return canDifferentiate();
    case Op::WithRule: return withRule();
    case Op::WitnessFunction: return witnessFunction();
    case Op::DifferentiableFunction: return bundle();
    default: return bundleExtract();
    }
  }

private:
  Type callee() const { return aFunction(operand(0)); }

  Types callOperands() const {
    Types types{callee()};
    append(types, parameterTypes(callee()));
    return types;
  }

  Types differentiatedParameters() const {
    requireIndices(attributes.indices, callee().parameters().size(), "parameter");
    Types types;
    for (int index : attributes.indices) types.push_back(callee().parameters()[index].type);
    return types;
  }

  const Function& namedFunction() const {
    require(attributes.function != nullptr, "it names no function");
    return *attributes.function;
  }

  void requireMode() const {
    require(attributes.integer == static_cast<int>(DerivativeKind::Jvp) ||
                attributes.integer == static_cast<int>(DerivativeKind::Vjp),
            "it needs [jvp] or [vjp]");
  }

  void functionRef() const {
    const Function& function = namedFunction();
    require(attributes.types.size() == function.genericCount, "'{}' takes {} generic arguments", function.name,
            function.genericCount);
    is({}, {function.type().substituted(attributes.types)});
  }

  void requirementRef() const {
    require(!attributes.text.empty() && !attributes.types.empty(), "it needs a requirement and a type");
    is({}, {aFunction(result(), FunctionKind::Thin)});
  }

  void closure() const {
    std::vector<Parameter> parameters = aFunction(operand(0), FunctionKind::Thin).parameters();
    size_t captureCount = inst.operands.size() - 1;
    require(captureCount <= parameters.size(), "it has more captures than the function has parameters");
    Types operands = callOperands();
    operands.erase(operands.begin() + 1, operands.end() - static_cast<ptrdiff_t>(captureCount));
    parameters.resize(parameters.size() - captureCount);
    is(operands, {Type::function(FunctionKind::Closure, parameters, callee().results())});
  }

  void map() const {
    Types operands = callOperands();
    require(operands.size() > 1 && operands[1].is(TypeKind::Int), "the callee must take an Int first");
    is(operands, arraysOf(callee().results()));
  }

  void jvp() const {
    Types operands = callOperands();
    append(operands, differentiatedParameters());
    Types results = callee().results();
    if (attributes.text == "series") {
      operands.push_back(Type::integer());
      append(results, arraysOf(results));
      return is(operands, results);
    }
    int64_t order = std::max<int64_t>(attributes.integer, 1);
    require(results.empty() || order < std::ssize(inst.results), "it has too few results for order {}", order);
    for (int64_t k = 0; k < order && !results.empty(); ++k) append(results, callee().results());
    is(operands, results);
  }

  void vjp() const {
    Types operands = callOperands();
    Types results = callee().results();
    append(operands, results);
    append(results, differentiatedParameters());
    is(operands, results);
  }

  void canDifferentiate() const {
    if (attributes.integer != static_cast<int>(DerivativeKind::Original)) requireMode();
    requireIndices(attributes.indices, callee().parameters().size(), "parameter");
    is(callOperands(), {Type::boolean()});
  }

  /// A differential maps the arguments' tangents to the values', and a pullback maps the other way.
  void withRule() const {
    requireMode();
    Types values = parameterTypes(callee());
    Types arguments = callee().results();
    if (inst.derivativeKind() == DerivativeKind::Jvp) std::swap(values, arguments);
    Types operands{callee()};
    append(operands, values);
    append(operands, arguments);
    is(operands, values);
  }

  void witnessFunction() const {
    requireMode();
    is({}, {aFunction(result(), FunctionKind::Thin)});
    auto [first, last] = declarations.witnesses.equal_range(namedFunction().name);
    auto found = std::find_if(first, last, [&](const auto& entry) { return entry.second->isNamedBy(inst); });
    require(found != last, "the module declares no such witness of '{}'", namedFunction().name);
    require(found->second->missing != inst.derivativeKind(), "the witness lacks that mode");
  }

  void bundle() const {
    Types operands{withKind(aFunction(result(), FunctionKind::Differentiable), FunctionKind::Closure)};
    if (inst.operands.size() > 1) append(operands, {aFunction(operand(1)), aFunction(operand(2))});
    takes(operands);
  }

  void bundleExtract() const {
    takes({aFunction(operand(0), FunctionKind::Differentiable)});
    if (attributes.integer == static_cast<int>(DerivativeKind::Original))
      return gives({withKind(operand(0), FunctionKind::Closure)});
    requireMode();
    aFunction(result());
  }

  const Attributes& attributes;
  const Declarations& declarations;
};

} // namespace

void checkFunctionInst(const Inst& inst, const Declarations& declarations) {
  FunctionInstRules(inst, declarations).check();
}

} // namespace talus::verify
