#include "passes/autodiff/OutsideCalls.h"

#include "ir/RuntimeFunctions.h"
#include "ir/Views.h"
#include "runtime/Abi.h"
#include "support/Hash.h"

#include <algorithm>

namespace talus::autodiff {
namespace {

using runtime::CallKind;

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

constexpr std::string_view libcGenerators[] = {"drand48", "lrand48", "mrand48", "rand", "random"};

CallKind kindOf(const Function& callee, bool isUnused) {
  if (std::ranges::count(libcGenerators, callee.name) != 0) return CallKind::Draw;
  if (!callee.rules.empty()) return CallKind::Formula;
  return isUnused ? CallKind::Action : CallKind::Query;
}

class Guard {
public:
  Guard(Module& module, const Inst& call) : module(module), call(call), callee(*Call(call).direct()) {}

  Values emit(Builder& builder, bool isUnused) const {
    Value* kind = builder.integer(static_cast<int64_t>(kindOf(callee, isUnused)));
    return builder.ifThenElse(
        ask(builder, RuntimeFunction::AnnounceCall, {kind}),
        [&](Builder& inner) { return callThroughJournal(inner, kind); }, [&](Builder& inner) { return apply(inner); });
  }

private:
  Value* ask(Builder& builder, RuntimeFunction question, const Values& arguments) const {
    return callRuntime(module, builder, question, arguments).front();
  }

  Values apply(Builder& builder) const { return builder.apply(Call(call).callee, Call(call).arguments); }

  /// An unused result is recorded and replayed too, as the other run may use it.
  Values callThroughJournal(Builder& builder, Value* kind) const {
    Value* name = builder.string(callee.name);
    Value* mustRun = ask(builder, RuntimeFunction::BeginCall, {name, kind, keyOfCall(builder), hashOfReals(builder)});
    Values fresh = builder.ifThenElse(
        mustRun,
        [&](Builder& inner) {
          Values results = apply(inner);
          return Values{results.empty() ? inner.integer(0) : bitsOf(inner, results.front())};
        },
        [](Builder& inner) { return Values{inner.integer(0)}; });
    Value* bits = ask(builder, RuntimeFunction::EndCall, fresh);
    return call.results.empty() ? Values() : Values{fromBits(builder, bits, call.result()->type)};
  }

  /// A hash of the function's name, and of the arguments that rounding cannot change.
  Value* keyOfCall(Builder& builder) const {
    // As many hexadecimal digits as surely fit an `Int`.
    constexpr size_t digits = 15;
    Value* key = builder.integer(std::stoll(hashText(callee.name).substr(0, digits), nullptr, 16));
    for (Value* argument : Call(call).arguments)
      if (!argument->type.isFloat()) key = ask(builder, RuntimeFunction::JournalMix, {key, bitsOf(builder, argument)});
    return key;
  }

  Value* hashOfReals(Builder& builder) const {
    Value* hash = builder.integer(0);
    for (Value* argument : Call(call).arguments)
      if (argument->type.isFloat())
        hash = ask(builder, RuntimeFunction::JournalMixReal, {hash, builder.convert(argument, Type::f64())});
    return hash;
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
  const Function& callee;
};

} // namespace

bool isOutsideFunction(const Function& function) {
  return function.convention == Convention::C && !isInLibm(function.name);
}

bool isOutsideCall(const Inst& inst) {
  const Function* callee = inst.op == Op::Apply ? Call(inst).direct() : nullptr;
  return callee && isOutsideFunction(*callee);
}

Values guardOutsideCall(Module& module, Builder& builder, const Inst& call, bool isUnused) {
  return Guard(module, call).emit(builder, isUnused);
}

} // namespace talus::autodiff
