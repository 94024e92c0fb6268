#include "passes/autodiff/OutsideCalls.h"

#include "ir/RuntimeFunctions.h"
#include "ir/Views.h"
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

/// Whether two calls with the same arguments may give different results. A function of libm, or one that the user gave
/// a derivative, is taken to depend on its arguments alone.
bool resultMayVary(const Function& callee) {
  return callee.convention == Convention::C && callee.results.size() == 1 && callee.rules.empty() &&
         !isInLibm(callee.name);
}

class Guard {
public:
  Guard(Module& module, const Inst& call, bool isUnused) : module(module), call(call), isUnused(isUnused) {}

  Values emit(Builder& builder) const {
    if (!resultMayVary(*Call(call).direct())) return callAfresh(builder);
    return builder.ifThenElse(
        ask(builder, RuntimeFunction::JournalIsOpen), [&](Builder& inner) { return callThroughJournal(inner); },
        [&](Builder& inner) { return callAfresh(inner); });
  }

private:
  Value* ask(Builder& builder, RuntimeFunction question) const {
    return callRuntime(module, builder, question).front();
  }

  Values callAfresh(Builder& builder) const {
    auto apply = [&](Builder& inner) { return inner.apply(Call(call).callee, Call(call).arguments); };
    if (!isUnused) return apply(builder);
    auto skip = [&](Builder& inner) {
      Values defaults;
      for (Value* result : call.results) defaults.push_back(inner.defaultOf(result->type));
      return defaults;
    };
    return builder.ifThenElse(ask(builder, RuntimeFunction::IsRerunning), skip, apply);
  }

  /// An unused result is recorded and replayed too, as the other run may use it.
  Values callThroughJournal(Builder& builder) const {
    Value* key = keyOfCall(builder);
    Values replayed = callRuntime(module, builder, RuntimeFunction::JournalReplay, {key});
    Value* isFound = replayed.front();
    Value* recordedBits = replayed.back();
    return builder.ifThenElse(
        isFound, [&](Builder& inner) { return Values{fromBits(inner, recordedBits, call.result()->type)}; },
        [&](Builder& inner) {
          Values results = callAfresh(inner);
          callRuntime(module, inner, RuntimeFunction::JournalRecord, {key, bitsOf(inner, results[0])});
          return results;
        });
  }

  /// A hash of the function's name and of its arguments, by which the journal finds the call.
  Value* keyOfCall(Builder& builder) const {
    // As many hexadecimal digits as surely fit an `Int`.
    constexpr size_t digits = 15;
    Value* key = builder.integer(std::stoll(hashText(Call(call).direct()->name).substr(0, digits), nullptr, 16));
    for (Value* argument : Call(call).arguments)
      key = callRuntime(module, builder, RuntimeFunction::JournalMix, {key, bitsOf(builder, argument)}).front();
    return key;
  }

  Value* bitsOf(Builder& builder, Value* value) const {
    if (value->type.is(TypeKind::Bool)) return builder.select(value, builder.integer(1), builder.integer(0));
    if (!value->type.isFloat()) return value;
    return callRuntime(module, builder, RuntimeFunction::BitsOfDouble, {builder.convert(value, Type::f64())}).front();
  }

  Value* fromBits(Builder& builder, Value* bits, Type type) const {
    if (type.is(TypeKind::Bool)) return builder.compare(Op::NotEqual, bits, builder.integer(0));
    if (!type.isFloat()) return bits;
    return builder.convert(callRuntime(module, builder, RuntimeFunction::DoubleOfBits, {bits}).front(), type);
  }

  Module& module;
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
