// Decides whether a hand-written pullback or differential may be transposed to serve the other mode.
#include "ir/Views.h"
#include "passes/analysis/Moves.h"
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

  bool branchesOnArgument = false;

private:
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
    return of(block.terminator().operands, degrees);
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

  Degrees ofCall(const Inst& inst, const Degrees& operands) {
    const Function* callee = Call(inst).direct();
    size_t count = Call(inst).arguments.size();
    auto firstTangent = operands.begin() + static_cast<ptrdiff_t>(1 + count);
    Degree argument = *std::max_element(operands.begin(), firstTangent);
    if (inst.op == Op::Jvp || inst.op == Op::Vjp) {
      if (argument > Degree::Constant || inst.attributes.integer > 1) return {Degree::Other};
      Degrees results(Call(inst).callee->type.results().size(), Degree::Constant);
      results.push_back(mixOf({firstTangent, operands.end()}));
      return results;
    }
    if (callee && !callee->isDeclaration() && callee->rules.empty())
      return ofFunction(*callee, {operands.begin() + 1, firstTangent});
    return {argument <= Degree::Constant ? Degree::Constant : Degree::Other};
  }

  static Degree mixOf(const Degrees& operands) {
    Degree result = Degree::Zero;
    for (Degree operand : operands) result = mix(result, operand);
    return result;
  }

  /// One degree stands for all the results that are left.
  Degrees ofInstruction(const Inst& inst, ValueTable<Degree>& degrees) {
    Degrees operands = of(inst.operands, degrees);
    if (isCall(inst.op)) return ofCall(inst, operands);
    if (movesElements(inst.op)) return {mixOf(operands)};
    switch (inst.op) {
    case Op::Constant: return {inst.attributes.real == 0 ? Degree::Zero : Degree::Constant};
    case Op::Default:
    case Op::ArrayAllocate:
    case Op::ArrayCount: return {Degree::Zero};
    case Op::Add:
    case Op::Subtract:
    case Op::Negate:
    case Op::Select: return {mixOf(operands)};
    case Op::Multiply:
    case Op::Scale: return {product(operands[0], operands[1])};
    case Op::Divide: return {operands[1] <= Degree::Constant ? operands[0] : Degree::Other};
    case Op::MatrixProduct: return {mix(operands[0], product(operands[1], operands[2]))};
    case Op::For:
    case Op::While: return ofLoop(inst, degrees);
    case Op::If: {
      Degrees results = ofBlock(inst.body(0), {}, degrees);
      raise(results, ofBlock(inst.body(1), {}, degrees));
      return results;
    }
    case Op::Convert:
      if (inst.operands[0]->type.isFloat() && inst.result()->type.isFloat()) return operands;
      [[fallthrough]];
    default: break;
    }
    if (std::ranges::all_of(operands, [](Degree degree) { return degree <= Degree::Constant; }))
      return {Degree::Constant};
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
