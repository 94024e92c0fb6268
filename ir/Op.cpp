#include "ir/Op.h"

#include <iterator>

namespace talus {
namespace {

struct OpInfo {
  std::string_view spelling;
  Effect effect;
};

constexpr OpInfo ops[] = {
#define OP(Name, Spelling, Kind) {Spelling, Effect::Kind},
#include "ir/Ops.def"
};

struct MathInfo {
  std::string_view spelling;
  unsigned arity;
};

constexpr MathInfo mathFunctions[] = {
#define MATH(Name, Spelling, Arity) {Spelling, Arity},
#include "ir/MathFunctions.def"
};

template <class Kind, class Table> std::optional<Kind> named(const Table& table, std::string_view name) {
  for (size_t i = 0; i < std::size(table); ++i)
    if (table[i].spelling == name) return static_cast<Kind>(i);
  return std::nullopt;
}

} // namespace

std::string_view spelling(Op op) { return ops[static_cast<size_t>(op)].spelling; }
Effect effectOf(Op op) { return ops[static_cast<size_t>(op)].effect; }
std::string_view spelling(MathFunction function) { return mathFunctions[static_cast<size_t>(function)].spelling; }
unsigned arity(MathFunction function) { return mathFunctions[static_cast<size_t>(function)].arity; }
std::optional<Op> opNamed(std::string_view name) { return named<Op>(ops, name); }
std::optional<MathFunction> mathFunctionNamed(std::string_view name) {
  return named<MathFunction>(mathFunctions, name);
}

bool isScalarOp(Op op) {
  switch (op) {
#define SCALAR_OP(Name, Spelling, Kind) case Op::Name:
#include "ir/Ops.def"
    return true;
  default: return false;
  }
}

} // namespace talus
