// Runs a rule's closure on degrees in place of numbers. With the argument v and a captured c, `v * c + v` is linear,
// but `v * v`, `v + c` and `v < c ? v : 0` are not.
//
// A call of a function with a rule, such as `solve(c, v)`, is linear in v if both of these hold:
//
//   1. The slopes in v that its rule gives do not depend on v. Then it is affine, if the rule is right.
//   2. Its result scales as v does, as far as its body can be read. This excludes `v + 1`, and a function such as
//      `round` whose rule is not meant to be right.
//
// The rule of a solver calls the solver, so a question can lead to itself. Its answer is then first assumed to be zero,
// and everything is read again until no assumption changes.
#include "passes/autodiff/Linearity.h"

#include "ir/Cloner.h"
#include "ir/Views.h"
#include "passes/autodiff/OpGroups.h"
#include "passes/autodiff/Positions.h"
#include "passes/autodiff/Rules.h"
#include "passes/opt/FunctionPasses.h"

namespace talus::autodiff {
namespace {

/// Mixes `more` into `known`, and gives whether that changed.
bool raise(Degrees& known, const Degrees& more) {
  Degrees before = known;
  for (size_t i = 0; i < known.size(); ++i) known[i] = mix(known[i], more[i]);
  return known != before;
}

template <class T> bool include(std::set<T>& known, const std::set<T>& more) {
  size_t before = known.size();
  known.insert(more.begin(), more.end());
  return known.size() != before;
}

bool anyVaries(const Degrees& degrees) { return std::ranges::any_of(degrees, &Degree::varies); }

/// Why the degree is neither linear nor zero, if it is not.
std::optional<Fault> faultOf(const Degree& degree, Fault::Reason otherwise) {
  if (degree.isLinearOrZero()) return std::nullopt;
  return degree.kind >= Degree::Other && degree.fault.reason != Fault::Inherited ? degree.fault : Fault{otherwise};
}

} // namespace

/// Reads one function for one question.
class Linearity::Reader {
public:
  Reader(Linearity& linearity, Reading reading) : linearity(linearity), reading(reading) {}

  Degrees ofBlock(const Block& block, const Degrees& arguments) {
    for (size_t i = 0; i < arguments.size(); ++i) degrees[block.arguments[i]] = arguments[i];
    for (const Inst* inst : block.insts) {
      if (inst->results.empty()) continue;
      Degrees results = ofInstruction(*inst);
      results.resize(inst->results.size(), Degree(results.back()));
      for (Value* result : inst->results) {
        Degree degree = results[result->index];
        blame(degree, *inst);
        degrees[result] = result->type.holdsFloats() || degree.kind == Degree::Branching ? degree : Degree();
      }
    }
    return of(block.outputs());
  }

  std::set<LinearCall> calls;
  std::set<const Function*> transposed;

private:
  static void blame(Degree& degree, const Inst& inst) {
    if (degree.fault.reason != Fault::Inherited && !degree.fault.location) degree.fault.location = inst.location;
  }

  Degrees of(ValueSpan values) const {
    Degrees found;
    for (Value* value : values) found.push_back(degrees.lookup(value));
    return found;
  }

  /// Each result depends on what decides whether, or how often, its code runs.
  Degrees underControlOf(const Values& controls, Degrees results) const {
    raise(results, Degrees(results.size(), mix(of(controls))));
    return results;
  }

  Degrees ofLoop(const Inst& inst) {
    Loop loop(inst);
    Degrees carried = of(loop.initial);
    do {
      for (Degree& degree : carried) blame(degree, inst);
      Degrees arguments = carried;
      if (loop.isCounted) arguments.insert(arguments.begin(), Degree());
      ofBlock(loop.body, arguments);
    } while (raise(carried, of(loop.next)));
    return underControlOf(loop.isCounted ? Values{loop.begin, loop.end} : Values{loop.again}, carried);
  }

  /// Gives the summary with its faults as the caller sees them.
  Summary ask(const Inst& call, const Function& callee, Reading how, const Degrees& arguments) {
    Question question{&callee, how, arguments};
    for (Degree& argument : question.arguments) argument.fault = {};
    Summary answer = linearity.summarize(question);
    for (Degree& result : answer.results) {
      if (result.kind < Degree::Other) continue;
      if (result.fault.reason == Fault::Inherited && !arguments.empty()) {
        result.fault = std::ranges::max_element(arguments)->fault;
      } else {
        result.fault.location = result.fault.location.inlinedAt(call.location, callee.sourceName);
      }
    }
    return answer;
  }

  Degrees ofCall(const Inst& inst) {
    Call call(inst);
    const Function* callee = call.direct();
    Degrees arguments = of(call.arguments);
    if (callee && !callee->rules.empty()) return ofRuledCall(inst, *callee, arguments);
    if (!callee) arguments.push_back(degrees.lookup(call.callee));
    return ofBody(inst, callee, reading, arguments, /*isTransposed=*/true);
  }

  Degrees ofBody(const Inst& call, const Function* callee, Reading how, const Degrees& arguments, bool isTransposed) {
    if (!callee || callee->isDeclaration()) {
      Degree hidden = how == Reading::Lenient ? Degree{Degree::Unknown}
                                              : Degree::failing(Fault::HiddenCode, callee, Degree::Branching);
      return Degrees(call.results.size(), anyVaries(arguments) ? hidden : Degree{Degree::Constant});
    }
    Summary answer = ask(call, *callee, how, arguments);
    if (isTransposed && how == Reading::Strict) {
      include(calls, answer.calls);
      include(transposed, answer.transposed);
    }
    return answer.results;
  }

  Degrees ofRuledCall(const Inst& call, const Function& callee, Degrees arguments) {
    Degrees results = ofBody(call, &callee, reading, arguments, /*isTransposed=*/false);
    // If nothing varies, the zeros stand in, since a linear function of them is zero and not just constant.
    bool varies = anyVaries(arguments);
    Indices parameters = positionsWhere(arguments.size(), [&](size_t i) {
      return varies ? arguments[i].varies()
                    : arguments[i].kind == Degree::Zero && callee.parameters[i].type.holdsFloats();
    });
    Degree floats{Degree::Constant};
    if (!varies) {
      for (int position : parameters) arguments[position] = Degree::linear();
      if (!parameters.empty() && !Reader(linearity, reading).faultOfCall(call, callee, arguments, parameters))
        floats = {};
    } else if (auto odd = std::ranges::find_if(parameters, [&](int i) { return arguments[i] != Degree::linear(); });
               odd != parameters.end()) {
      floats = mix(arguments);
      if (reading == Reading::Lenient) return results;
    } else if (std::optional<Fault> fault = faultOfCall(call, callee, arguments, parameters)) {
      floats = {.kind = Degree::Other, .fault = *fault};
      if (reading == Reading::Lenient) return results;
    } else {
      floats = Degree::linear();
    }
    // The rule says nothing of the other results, such as a count of iterations.
    for (int position : floatPositions(callee.results)) results[position] = floats;
    return results;
  }

  /// Why the call is not linear in these parameters, if it is not.
  std::optional<Fault> faultOfCall(const Inst& call, const Function& callee, const Degrees& arguments,
                                   const Indices& parameters) {
    Degrees values = ofBody(call, &callee, Reading::Lenient, arguments, /*isTransposed=*/false);
    for (int position : floatPositions(callee.results))
      if (values[position].kind != Degree::Unknown)
        if (std::optional<Fault> fault = faultOf(values[position], Fault::Nonlinear)) return fault;

    std::vector<const Rule*> rules = rulesCovering(callee, parameters, DerivativeKind::Vjp);
    if (rules.empty()) return Fault{Fault::Nonlinear};
    const Rule& rule = *rules.front();
    if (std::optional<Fault> fault = faultOfSlopes(call, callee, rule, parameters)) return fault;
    calls.insert({rule.thunk, parameters});
    if (rule.kind == DerivativeKind::Vjp) return std::nullopt;

    // The transpose of the call is that of its differential, which must therefore not need itself.
    Question question = linearity.questionOf(rule);
    Summary whole = ask(call, *question.function, Reading::Strict, question.arguments);
    include(transposed, whole.transposed);
    transposed.insert(rule.thunk);
    if (whole.transposed.contains(rule.thunk)) return Fault{Fault::NoPullback, {}, &callee};
    return faultOf(mix(whole.results), Fault::Nonlinear);
  }

  /// Reads the rule with these parameters varying in any way, and looks at its slopes in them alone.
  std::optional<Fault> faultOfSlopes(const Inst& call, const Function& callee, const Rule& rule,
                                     const Indices& parameters) {
    Question question = linearity.questionOf(rule);
    Indices covered = coveredParameters(callee, rule);
    bool isPullback = rule.kind == DerivativeKind::Vjp;
    for (size_t i = 0; i < covered.size(); ++i) {
      if (contains(parameters, covered[i])) {
        question.arguments[covered[i]] = {Degree::Other};
      } else if (!isPullback) {
        question.arguments[callee.parameters.size() + i] = {};
      }
    }
    const Summary& slopes = linearity.summarize(question);
    include(calls, slopes.calls);
    for (size_t i = 0; i < slopes.results.size(); ++i) {
      if (isPullback && !contains(parameters, covered[i])) continue;
      std::optional<Fault> fault = faultOf(slopes.results[i], Fault::VaryingSlope);
      if (!fault) continue;
      if (!fault->location) return Fault{Fault::VaryingSlope};
      fault->location = fault->location.inlinedAt(call.location, callee.sourceName);
      return fault;
    }
    return std::nullopt;
  }

  /// A first derivative at a constant point is linear in its tangents or seeds.
  Degrees ofFirstDerivative(const Inst& inst) const {
    Call call(inst);
    Degrees point = of(call.arguments);
    point.push_back(degrees.lookup(call.callee));
    Degree value = anyVaries(point) ? ofNonlinearCall(point) : Degree{Degree::Constant};
    Degrees results(call.callee->type.results().size(), value);
    results.push_back(product(mix(of(call.tangents)), value, reading));
    return results;
  }

  Degree ofNonlinearCall(const Degrees& operands) const {
    if (reading == Reading::Lenient) return {Degree::Unknown};
    Degree worst = *std::ranges::max_element(operands);
    return {.kind = Degree::Branching, .fault = worst.kind >= Degree::Other ? worst.fault : Fault{Fault::Nonlinear}};
  }

  /// The last degree that it gives stands for all further results too.
  Degrees ofInstruction(const Inst& inst) {
    switch (inst.op) {
    case Op::Constant: return {degreeOfNumber(inst.as<op::Constant>().value.real(), reading)};
    case Op::Default:
    case Op::CanDifferentiate: return {Degree()};
    case Op::ArrayAllocate:
    case Op::ArrayCount:
    case MOVING_OPS:
    case Op::Add:
    case Op::Subtract:
    case Op::Negate:
    case Op::Select: return {mix(of(inst.operands))};
    case Op::Multiply:
    case Op::Scale:
    case Op::Divide: {
      Degrees operands = of(inst.operands);
      if (!inst.result()->type.holdsFloats()) return {mix(operands)};
      return {(inst.op == Op::Divide ? quotient : product)(operands.front(), operands.back(), reading)};
    }
    case Op::MatrixProduct: {
      auto terms = inst.as<op::MatrixProduct>();
      Degree term = product(degrees.lookup(terms.left), degrees.lookup(terms.right), reading);
      return underControlOf({terms.rows, terms.columns, terms.inner}, {mix(degrees.lookup(terms.sum), term)});
    }
    case Op::Convert: {
      Value* operand = inst.as<op::Convert>().operand;
      if (operand->type.isFloat() && inst.result()->type.isFloat()) return {degrees.lookup(operand)};
      break;
    }
    case Op::For:
    case Op::While: return ofLoop(inst);
    case Op::If: {
      Choice choice(inst);
      Degrees results = ofBlock(*choice.arms[0], {});
      raise(results, ofBlock(*choice.arms[1], {}));
      return underControlOf({choice.condition}, results);
    }
    case Op::Apply: return ofCall(inst);
    case Op::ParallelMap:
    case Op::LaneMap: return underControlOf({inst.as<op::AnyMap>().count}, ofCall(inst));
    case Op::Jvp:
      if (inst.as<op::Jvp>().order == 1) return ofFirstDerivative(inst);
      // Coefficient k of a series is of degree k in the tangents.
      [[fallthrough]];
    case Op::TaylorSeries:
    case Op::Trace:
    case Op::TapedApply:
      return {anyVaries(of(inst.operands)) ? ofNonlinearCall(of(inst.operands)) : Degree{Degree::Constant}};
    case Op::Vjp: return ofFirstDerivative(inst);
    case Op::TapedVjp: return {ofFirstDerivative(inst).back()};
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
    return {degreeOfNonlinear(inst, of(inst.operands), reading)};
  }

  Linearity& linearity;
  Reading reading;
  ValueTable<Degree> degrees;
};

const Linearity::Summary& Linearity::summarize(const Question& question) {
  Summary& summary = summaries[question];
  summary.isAssumed |= summary.isBeingRead;
  if (summary.round == round || settledRounds.contains(summary.round)) return summary;
  summary.round = round;
  summary.results.resize(question.function->results.size());
  summary.isBeingRead = true;
  Reader reader(*this, question.reading);
  bool changed = raise(summary.results, reader.ofBlock(question.function->entry(), question.arguments));
  changed |= include(summary.calls, reader.calls);
  changed |= include(summary.transposed, reader.transposed);
  summary.isBeingRead = false;
  needsAnotherRound |= std::exchange(summary.isAssumed, false) && changed;
  return summary;
}

const Function& Linearity::probeOf(const Rule& rule) {
  std::unique_ptr<Function>& probe = probes[rule.thunk];
  if (probe) return *probe;
  Function& thunk = *rule.thunk;
  Type closure = thunk.results.back();
  FunctionHeader header{.name = thunk.name + ".$probe", .parameters = thunk.parameters, .results = closure.results()};
  header.parameters.insert(header.parameters.end(), closure.parameters().begin(), closure.parameters().end());
  probe = std::make_unique<Function>(header);
  Builder builder(*probe, probe->createEntry());
  ValueSpan arguments = probe->entry().arguments;
  size_t first = thunk.parameters.size();
  Value* linear = inlineBody(builder, thunk, arguments.first(first)).back();
  builder.returnValues(builder.apply(linear, arguments.subspan(first)));
  resolveClosuresIn(module, *probe);
  return *probe;
}

Linearity::Question Linearity::questionOf(const Rule& rule) {
  Question question{&probeOf(rule), Reading::Strict, Degrees(probeOf(rule).parameters.size())};
  for (size_t position : floatPositions(question.function->parameters))
    question.arguments[position] =
        position < rule.thunk->parameters.size() ? Degree{Degree::Constant} : Degree::linear();
  return question;
}

Verdict Linearity::of(const Rule& rule) {
  Question question = questionOf(rule);
  do {
    ++round;
    needsAnotherRound = false;
    summarize(question);
  } while (needsAnotherRound);
  settledRounds.insert(round);
  const Summary& summary = summaries[question];
  for (const Degree& result : summary.results)
    if (std::optional<Fault> fault = faultOf(result, Fault::ConstantResult)) return {fault, summary.calls};
  return {std::nullopt, summary.calls};
}

} // namespace talus::autodiff
