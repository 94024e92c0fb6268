#include "passes/autodiff/OutsideCalls.h"

#include "ir/Views.h"
#include "passes/autodiff/RuntimeCalls.h"
#include "support/Hash.h"

#include <algorithm>

namespace talus::autodiff {
namespace {

constexpr std::string_view libmFunctions[] = {
    "acos",  "acosh", "asin", "asinh", "atan",   "atan2",     "atanh",     "cbrt",  "ceil",      "copysign", "cos",
    "cosh",  "erf",   "erfc", "exp",   "exp10",  "exp2",      "expm1",     "fabs",  "fdim",      "floor",    "fma",
    "fmax",  "fmin",  "fmod", "hypot", "j0",     "j1",        "jn",        "ldexp", "lgamma",    "log",      "log10",
    "log1p", "log2",  "logb", "lrint", "lround", "nearbyint", "nextafter", "pow",   "remainder", "rint",     "round",
    "sin",   "sinh",  "sqrt", "tan",   "tanh",   "tgamma",    "trunc",     "y0",    "y1",        "yn"};

bool isInLibm(std::string_view name) {
  auto isListed = [](std::string_view listed) { return std::ranges::count(libmFunctions, listed) != 0; };
  return isListed(name) || (name.ends_with('f') && isListed(name.substr(0, name.size() - 1)));
}

/// A function that has a derivative is a function of its arguments, and so needs no record.
bool resultMayVary(const Function& callee) {
  return callee.convention == Convention::C && callee.results.size() == 1 && callee.rules.empty() &&
         !isInLibm(callee.name);
}

class Guard {
public:
  Guard(Module& module, const Inst& call, bool isUnused) : runtime(module), call(call), isUnused(isUnused) {}

  Values emit(Builder& builder) const {
    if (!resultMayVary(*Call(call).direct())) return callAfresh(builder);
    return builder.ifThenElse(
        ask(builder, "talus_journal_is_open"), [&](Builder& inner) { return callThroughJournal(inner); },
        [&](Builder& inner) { return callAfresh(inner); });
  }

private:
  Value* ask(Builder& builder, std::string_view question) const {
    return runtime.withEffect(builder, question, {}, {Type::boolean()})[0];
  }

  Values callAfresh(Builder& builder) const {
    auto apply = [&](Builder& inner) { return inner.apply(call.operands[0], call.operandsFrom(1)); };
    if (!isUnused) return apply(builder);
    auto skip = [&](Builder& inner) {
      Values defaults;
      for (Value* result : call.results) defaults.push_back(inner.defaultOf(result->type));
      return defaults;
    };
    return builder.ifThenElse(ask(builder, "talus_is_rerunning"), skip, apply);
  }

  /// An unused result is recorded and replayed too, as the other run may use it.
  Values callThroughJournal(Builder& builder) const {
    Value* key = keyOfCall(builder);
    Values replayed = runtime.withEffect(builder, "talus_journal_replay", {key}, {Type::boolean(), Type::integer()});
    return builder.ifThenElse(
        replayed[0], [&](Builder& inner) { return Values{fromBits(inner, replayed[1], call.result()->type)}; },
        [&](Builder& inner) {
          Values results = callAfresh(inner);
          runtime.withEffect(inner, "talus_journal_record", {key, bitsOf(inner, results[0])});
          return results;
        });
  }

  Value* keyOfCall(Builder& builder) const {
    constexpr size_t digits = 15;
    Value* key = builder.integer(std::stoll(hashText(Call(call).direct()->name).substr(0, digits), nullptr, 16));
    for (Value* argument : Call(call).arguments)
      key = runtime.pure(builder, "talus_journal_mix", {key, bitsOf(builder, argument)}, Type::integer());
    return key;
  }

  Value* bitsOf(Builder& builder, Value* value) const {
    if (value->type.is(TypeKind::Bool)) return builder.select(value, builder.integer(1), builder.integer(0));
    if (!value->type.isFloat()) return value;
    return runtime.pure(builder, "talus_bits_of_double", {builder.convert(value, Type::f64())}, Type::integer());
  }

  Value* fromBits(Builder& builder, Value* bits, Type type) const {
    if (type.is(TypeKind::Bool)) return builder.compare(Op::NotEqual, bits, builder.integer(0));
    if (!type.isFloat()) return bits;
    return builder.convert(runtime.pure(builder, "talus_double_of_bits", {bits}, Type::f64()), type);
  }

  RuntimeCalls runtime;
  const Inst& call;
  bool isUnused;
};

} // namespace

bool isOutsideCall(const Inst& inst, bool isUnused) {
  const Function* callee = inst.op == Op::Apply ? Call(inst).direct() : nullptr;
  return callee && (resultMayVary(*callee) || (callee->convention == Convention::C && isUnused));
}

Values guardOutsideCall(Module& module, Builder& builder, const Inst& call, bool isUnused) {
  return Guard(module, call, isUnused).emit(builder);
}

} // namespace talus::autodiff
