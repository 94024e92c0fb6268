#include "passes/autodiff/OutsideCalls.h"

#include "ir/CFunctions.h"
#include "ir/PlainFunctions.h"
#include "ir/RuntimeFunctions.h"
#include "ir/Views.h"
#include "runtime/Abi.h"
#include "support/Hash.h"

#include <algorithm>
#include <utility>

namespace talus::autodiff {
namespace {

using runtime::CallKind;

constexpr std::string_view libmFunctions[] = {
    "acos",     "acosh",  "asin",      "asinh",     "atan",   "atan2",     "atanh", "cbrt",  "ceil",
    "copysign", "cos",    "cosh",      "erf",       "erfc",   "exp",       "exp10", "exp2",  "expm1",
    "fabs",     "fdim",   "floor",     "fma",       "fmax",   "fmin",      "fmod",  "hypot", "j0",
    "j1",       "jn",     "ldexp",     "lgamma",    "log",    "log10",     "log1p", "log2",  "logb",
    "lrint",    "lround", "nearbyint", "nextafter", "pow",    "remainder", "rint",  "round", "sin",
    "sinh",     "sqrt",   "tan",       "tanh",      "tgamma", "trunc",     "y0",    "y1",    "yn",
    "frexp",    "ilogb",  "lgamma_r",  "modf",      "remquo", "scalbn",    "sincos"};

bool isInLibm(std::string_view name) {
  auto isListed = [](std::string_view listed) { return std::ranges::count(libmFunctions, listed) != 0; };
  return isListed(name) || (name.ends_with('f') && isListed(name.substr(0, name.size() - 1)));
}

constexpr std::string_view libcGenerators[] = {"drand48", "lrand48", "mrand48", "rand", "random"};

CallKind kindOf(const Function& callee, bool isUnused) {
  if (std::ranges::count(libcGenerators, cSymbolOf(callee)) != 0) return CallKind::Draw;
  if (!callee.rules.empty()) return CallKind::Formula;
  return isUnused ? CallKind::Action : CallKind::Query;
}

/// The paths to the scalars in an element of an array that C takes.
std::vector<Indices> scalarPathsIn(Type array) {
  if (!array.element().isAggregate()) return {{indexStep}};
  std::vector<Indices> paths;
  for (int field = 0; field < std::ssize(array.element().fields()); ++field) paths.push_back({indexStep, field});
  return paths;
}

using ScalarStep = FunctionRef<Values(Builder&, const Indices& path, ValueSpan subscript, Values carried)>;

/// Carries values through each scalar of an array in turn.
Values foldScalars(Builder& builder, Value* array, const Values& initial, ScalarStep step) {
  return builder.forLoop(builder.integer(0), builder.count(array), initial,
                         [&](Builder& body, Value* index, Values carried) {
                           for (const Indices& path : scalarPathsIn(array->type))
                             carried = step(body, path, {&index, 1}, std::move(carried));
                           return carried;
                         });
}

/// A scalar as the journal holds it: a `Double` or an `Int`.
Value* widened(Builder& builder, Value* scalar) {
  if (scalar->type.is(TypeKind::Bool)) return builder.select(scalar, builder.integer(1), builder.integer(0));
  return scalar->type.isFloat() ? builder.convert(scalar, Type::f64()) : scalar;
}

Value* narrowed(Builder& builder, Value* wide, Type type) {
  if (type.is(TypeKind::Bool)) return builder.compare(Op::NotEqual, wide, builder.integer(0));
  return type.isFloat() ? builder.convert(wide, type) : wide;
}

/// Appends the scalars of a result to a list of them.
Value* appendScalars(Builder& builder, Value* list, Value* result) {
  if (!result->type.isArray()) return builder.appended(list, widened(builder, result));
  return foldScalars(builder, result, {list}, [&](Builder& body, const Indices& path, ValueSpan at, Values carried) {
    return Values{body.appended(carried[0], widened(body, body.extract(result, path, at)))};
  })[0];
}

/// The result with its scalars taken from the list, from `position` on, which moves past them.
Value* takeScalars(Builder& builder, Value* list, Value*& position, Value* result) {
  auto next = [&](Builder& at, Value*& cursor, Type type) {
    return narrowed(at, at.elementAt(list, std::exchange(cursor, at.add(cursor, at.integer(1)))), type);
  };
  if (!result->type.isArray()) return next(builder, position, result->type);
  Values last = foldScalars(builder, result, {result, position},
                            [&](Builder& body, const Indices& path, ValueSpan at, Values carried) {
                              Value* scalar = next(body, carried[1], typeAtPath(result->type, path));
                              return Values{body.update(carried[0], path, at, scalar), carried[1]};
                            });
  position = last[1];
  return last[0];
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

  /// What stands for the results of a call that is left out: zero, and the arrays as they were.
  Values standIns(Builder& builder) const {
    Values results;
    if (!call.results.empty() && !call.results.front()->type.isArray())
      results.push_back(builder.defaultOf(call.results.front()->type));
    for (size_t i = 0; i < callee.parameters.size(); ++i)
      if (callee.parameters[i].owned && callee.parameters[i].type.isArray()) results.push_back(Call(call).arguments[i]);
    return results;
  }

  /// An unused result is recorded and replayed too, as the other run may use it.
  Values callThroughJournal(Builder& builder, Value* kind) const {
    Value* name = builder.string(cSymbolOf(callee));
    Value* mustRun = ask(builder, RuntimeFunction::BeginCall, {name, kind, keyOfCall(builder), hashOfReals(builder)});
    Values fresh = builder.ifThenElse(
        mustRun,
        [&](Builder& inner) {
          if (takesPointer(callee)) callPlainFunction(module, inner, {.name = "talus_check_pointers"}, {});
          return apply(inner);
        },
        [&](Builder& inner) { return standIns(inner); });
    if (givesPointer(callee) || std::ranges::any_of(callee.results, &Type::isArray))
      return endCallWithOutputs(builder, std::move(fresh), mustRun);
    Value* bits =
        ask(builder, RuntimeFunction::EndCall, {fresh.empty() ? builder.integer(0) : bitsOf(builder, fresh[0])});
    return fresh.empty() ? Values() : Values{fromBits(builder, bits, fresh[0]->type)};
  }

  /// The journal gets the scalars of all the results in two lists, integers and reals, with the addresses last.
  Values endCallWithOutputs(Builder& builder, Values results, Value* wasMade) const {
    std::vector<size_t> order;
    std::vector<size_t> addresses;
    for (size_t i = 0; i < results.size(); ++i) {
      Type type = results[i]->type;
      bool isAddress = type.isArray() ? isOpaquePointer(type.element()) : givesPointer(callee);
      (isAddress ? addresses : order).push_back(i);
    }
    order.insert(order.end(), addresses.begin(), addresses.end());
    auto listOf = [&](size_t i) { return results[i]->type.holdsFloats() ? 0 : 1; };
    Type reals = Type::array(Type::f64()), integers = Type::array(Type::integer()), count = Type::integer();
    Values lists{builder.defaultOf(reals), builder.defaultOf(integers)};
    for (size_t i : order) lists[listOf(i)] = appendScalars(builder, lists[listOf(i)], results[i]);
    lists = callPlainFunction(
        module, builder,
        {.name = "talus_end_call_with_outputs",
         .parameters = {{reals, true}, {count}, {integers, true}, {count}, {count}, {Type::boolean()}},
         .results = {reals, integers}},
        {lists[0], builder.count(lists[0]), lists[1], builder.count(lists[1]), builder.integer(std::ssize(addresses)),
         wasMade});
    Values positions(2, builder.integer(0));
    for (size_t i : order) results[i] = takeScalars(builder, lists[listOf(i)], positions[listOf(i)], results[i]);
    return results;
  }

  /// A hash of the function's name, and of what rounding cannot change in the arguments.
  Value* keyOfCall(Builder& builder) const {
    // As many hexadecimal digits as surely fit an `Int`.
    constexpr size_t digits = 15;
    Value* key = builder.integer(std::stoll(hashText(callee.name).substr(0, digits), nullptr, 16));
    for (Value* argument : Call(call).arguments) {
      if (argument->type.isArray()) key = mix(builder, key, builder.count(argument));
      if (!argument->type.holdsFloats()) key = mix(builder, key, argument);
    }
    return key;
  }

  Value* hashOfReals(Builder& builder) const {
    Value* hash = builder.integer(0);
    for (Value* argument : Call(call).arguments)
      if (argument->type.holdsFloats()) hash = mix(builder, hash, argument);
    return hash;
  }

  Value* mix(Builder& builder, Value* hash, Value* value) const {
    Type type = value->type;
    if (type.isArray())
      return foldScalars(builder, value, {hash}, [&](Builder& body, const Indices& path, ValueSpan at, Values carried) {
        return Values{mix(body, carried[0], body.extract(value, path, at))};
      })[0];
    if (type.is(TypeKind::String))
      return callPlainFunction(module, builder,
                               {.name = "talus_journal_mix_text",
                                .parameters = {{hash->type}, {type}},
                                .results = {hash->type},
                                .isPure = true},
                               {hash, value})[0];
    return ask(builder, type.isFloat() ? RuntimeFunction::JournalMixReal : RuntimeFunction::JournalMix,
               {hash, widened(builder, value)});
  }

  Value* bitsOf(Builder& builder, Value* value) const {
    value = widened(builder, value);
    return value->type.isFloat() ? ask(builder, RuntimeFunction::BitsOfDouble, {value}) : value;
  }

  Value* fromBits(Builder& builder, Value* bits, Type type) const {
    return narrowed(builder, type.isFloat() ? ask(builder, RuntimeFunction::DoubleOfBits, {bits}) : bits, type);
  }

  Module& module;
  const Inst& call;
  const Function& callee;
};

} // namespace

bool isOutsideFunction(const Function& function) {
  return function.convention == Convention::C && !function.isLibrary && !isInLibm(cSymbolOf(function));
}

bool isOutsideCall(const Inst& inst) {
  const Function* callee = inst.op == Op::Apply ? Call(inst).direct() : nullptr;
  return callee && isOutsideFunction(*callee);
}

Values guardOutsideCall(Module& module, Builder& builder, const Inst& call, bool isUnused) {
  return Guard(module, call).emit(builder, isUnused);
}

} // namespace talus::autodiff
