// Decides whether a hand-written pullback or differential is linear, so that its transpose can serve the other mode.
//
// It runs the closure on degrees in place of numbers. With the argument v and a captured c, `v * c + v` is linear, but
// `v * v`, `v + c` and `v < c ? v : 0` are not.
#include "ir/Views.h"
#include "passes/autodiff/OpGroups.h"
#include "passes/autodiff/Positions.h"
#include "passes/autodiff/Rules.h"

#include <map>

namespace talus::autodiff {
namespace {

/// How a value depends on the rule's argument. A loop's values only rise in this order.
enum class Degree : uint8_t { Zero, Constant, Linear, Other };
using Degrees = std::vector<Degree>;

/// Of a sum of the two, or of a choice between them.
Degree mix(Degree a, Degree b) {
  if (a == Degree::Zero || b == Degree::Zero) return std::max(a, b);
  return a == b ? a : Degree::Other;
}

Degree product(Degree a, Degree b) {
  if (a == Degree::Other || b == Degree::Other || (a == Degree::Linear && b == Degree::Linear)) return Degree::Other;
  return a == Degree::Zero || b == Degree::Zero ? Degree::Zero : std::max(a, b);
}

class LinearityCheck {
public:
  /// The degrees of the results.
  Degrees ofFunction(const Function& function, const Degrees& arguments) {
    std::pair key(&function, arguments);
    auto [entry, isNew] = summaries.try_emplace(key, Degrees(function.results.size(), Degree::Zero));
    if (!isNew) return entry->second;
    // A recursive call first counts as zero, and the body is read again until its answer settles.
    while (true) {
      ValueTable<Degree> degrees;
      Degrees results = ofBlock(function.entry(), arguments, degrees);
      if (!raise(entry->second, results)) return entry->second;
    }
  }

  /// Whether the argument decides a condition, an `Int` or a closure, which have no degree to show it.
  bool branchesOnArgument = false;

private:
  /// Mixes `more` into `known`, and gives whether that changed.
  static bool raise(Degrees& known, const Degrees& more) {
    Degrees before = known;
    for (size_t i = 0; i < known.size(); ++i) known[i] = mix(known[i], more[i]);
    return known != before;
  }

  static Degrees of(ValueSpan values, ValueTable<Degree>& degrees) {
    Degrees found;
    for (Value* value : values) found.push_back(degrees[value]);
    return found;
  }

  Degrees ofBlock(const Block& block, const Degrees& arguments, ValueTable<Degree>& degrees) {
    for (size_t i = 0; i < arguments.size(); ++i) degrees[block.arguments[i]] = arguments[i];
    for (const Inst* inst : block.insts) {
      if (inst->results.empty()) continue;
      Degrees results = ofInstruction(*inst, degrees);
      results.resize(inst->results.size(), results.back());
      // Whatever holds no floating-point number is no part of a tangent.
      for (Value* result : inst->results)
        degrees[result] = result->type.holdsFloats() ? results[result->index] : Degree::Zero;
    }
    return of(block.outputs(), degrees);
  }

  Degrees ofLoop(const Inst& inst, ValueTable<Degree>& degrees) {
    Loop loop(inst);
    Degrees carried = of(loop.initial, degrees);
    do {
      Degrees arguments = carried;
      if (loop.isCounted) arguments.insert(arguments.begin(), Degree::Zero);
      ofBlock(loop.body, arguments, degrees);
    } while (raise(carried, of(loop.next, degrees)));
    return carried;
  }

  static bool areConstant(const Degrees& operands) {
    return std::ranges::all_of(operands, [](Degree degree) { return degree <= Degree::Constant; });
  }

  Degrees ofCall(const Call& call, ValueTable<Degree>& degrees) {
    const Function* callee = call.direct();
    Degrees arguments = of(call.arguments, degrees);
    if (callee && !isOpaque(*callee)) return ofFunction(*callee, arguments);
    return {areConstant(arguments) ? Degree::Constant : Degree::Other};
  }

  /// A first derivative at a constant point is linear in its tangents or seeds.
  static Degrees ofFirstDerivative(const Call& call, ValueTable<Degree>& degrees) {
    if (!areConstant(of(call.arguments, degrees))) return {Degree::Other};
    Degrees results(call.callee->type.results().size(), Degree::Constant);
    results.push_back(mixOf(of(call.tangents, degrees)));
    return results;
  }

  static Degree mixOf(const Degrees& operands) {
    Degree result = Degree::Zero;
    for (Degree operand : operands) result = mix(result, operand);
    return result;
  }

  /// The last degree that it gives stands for all further results too.
  Degrees ofInstruction(const Inst& inst, ValueTable<Degree>& degrees) {
    switch (inst.op) {
    case Op::Constant: return {inst.as<op::Constant>().value.real() == 0 ? Degree::Zero : Degree::Constant};
    case Op::Default:
    case Op::ArrayAllocate:
    case Op::ArrayCount: return {Degree::Zero};
    case MOVING_OPS:
    case Op::Add:
    case Op::Subtract:
    case Op::Negate:
    case Op::Select: return {mixOf(of(inst.operands, degrees))};
    case Op::Multiply: {
      auto [left, right] = inst.as<op::Multiply>();
      return {product(degrees.lookup(left), degrees.lookup(right))};
    }
    case Op::Scale: {
      auto [tangent, slope] = inst.as<op::Scale>();
      return {product(degrees.lookup(tangent), degrees.lookup(slope))};
    }
    case Op::Divide: {
      auto [dividend, divisor] = inst.as<op::Divide>();
      return {degrees.lookup(divisor) <= Degree::Constant ? degrees.lookup(dividend) : Degree::Other};
    }
    case Op::MatrixProduct: {
      auto terms = inst.as<op::MatrixProduct>();
      return {mix(degrees.lookup(terms.sum), product(degrees.lookup(terms.left), degrees.lookup(terms.right)))};
    }
    case Op::Convert: {
      Value* operand = inst.as<op::Convert>().operand;
      if (operand->type.isFloat() && inst.result()->type.isFloat()) return {degrees.lookup(operand)};
      return ofNonlinear(inst, degrees);
    }
    case Op::For:
    case Op::While: return ofLoop(inst, degrees);
    case Op::If: {
      auto [ifTrue, ifFalse] = Choice(inst).arms;
      Degrees results = ofBlock(*ifTrue, {}, degrees);
      raise(results, ofBlock(*ifFalse, {}, degrees));
      return results;
    }
    case Op::Apply:
    case Op::ParallelMap:
    case Op::LaneMap: return ofCall(Call(inst), degrees);
    case Op::CanDifferentiate: return {Degree::Zero};
    case Op::Jvp:
      return inst.as<op::Jvp>().order == 1 ? ofFirstDerivative(Call(inst), degrees) : Degrees{Degree::Other};
    case Op::Vjp: return ofFirstDerivative(Call(inst), degrees);
    case Op::TapedApply: return {areConstant(of(inst.operands, degrees)) ? Degree::Constant : Degree::Other};
    case Op::TapedVjp: return {ofFirstDerivative(Call(inst), degrees).back()};
    // Coefficient k of a series is of degree k in the tangents.
    case Op::TaylorSeries:
    case Op::Math:
    case Op::Remainder:
    case Op::And:
    case Op::Or:
    case Op::Xor:
    case Op::Not:
    case Op::ShiftLeft:
    case Op::ShiftRight:
    case COMPARISON_OPS:
    case CHECK_OPS:
    case Op::GlobalGet:
    case Op::GlobalSet:
    case Op::FunctionRef:
    case Op::WitnessFunction:
    case FUNCTION_VALUE_OPS:
    case Op::IsConstant:
    case Op::IsUndifferentiated:
    case Op::WithoutDerivative:
    case Op::WithRule:
    case Op::Checkpoint:
    case Op::BeginMute:
    case Op::EndMute:
    case OTHER_STAGE_OPS:
    case Op::Yield:
    case Op::Return: break;
    }
    return ofNonlinear(inst, degrees);
  }

  /// Of an instruction that is not known to be linear in any operand.
  Degrees ofNonlinear(const Inst& inst, ValueTable<Degree>& degrees) {
    if (areConstant(of(inst.operands, degrees))) return {Degree::Constant};
    branchesOnArgument |= !inst.result()->type.holdsFloats();
    return {Degree::Other};
  }

  std::map<std::pair<const Function*, Degrees>, Degrees> summaries;
};

} // namespace

bool isVisiblyLinear(const Function& function, const Indices& parameters) {
  Degrees arguments;
  for (size_t i = 0; i < function.parameters.size(); ++i) {
    bool isNumeric = function.parameters[i].type.holdsFloats();
    arguments.push_back(contains(parameters, i) ? Degree::Linear : isNumeric ? Degree::Constant : Degree::Zero);
  }
  LinearityCheck check;
  Degrees results = check.ofFunction(function, arguments);
  return !check.branchesOnArgument &&
         std::ranges::all_of(results, [](Degree degree) { return degree == Degree::Zero || degree == Degree::Linear; });
}

} // namespace talus::autodiff
