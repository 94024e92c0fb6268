#pragma once

#include "ir/Op.h"
#include "ir/Type.h"
#include "support/Location.h"

#include <span>
#include <vector>

namespace talus {

struct Block;
class Function;
struct Inst;

struct Value {
  Type type;
  /// The instruction that gives it, or null for a block's argument.
  Inst* def = nullptr;
  /// Its position among the results or arguments.
  unsigned index = 0;
  /// Below `Function::valueCount()`, for side tables.
  unsigned id = 0;
  /// The user's name for it, if any. Interned.
  std::string_view name;

  /// Its defining instruction, if that is an `op`.
  Inst* definedBy(Op op) const;
};

using Values = std::vector<Value*>;
using ValueSpan = std::span<Value* const>;
using Indices = std::vector<int>;

/// A step of a path that takes the next index operand. Every other step is a field's position.
inline constexpr int indexStep = -1;

/// The constant parts of an instruction. Those that it does not use keep their defaults.
struct Attributes {
  int64_t integer = 0;
  double real = 0;
  /// Interned.
  std::string_view text;
  /// A path, or parameter indices.
  Indices indices;
  std::vector<Type> types;
  Function* function = nullptr;
  uint16_t flags = 0;
};

struct Successor {
  Block* block;
  Values arguments;
};

/// Blocks, of which the first is the entry. Once structured, there is exactly one.
using Region = std::vector<Block*>;

struct Inst {
  Op op;
  Location location;
  Values operands;
  Values results;
  Attributes attributes;
  std::vector<Region> regions;
  std::vector<Successor> successors;

  Value* result() const { return results.front(); }
  Block& body(size_t region = 0) const { return *regions[region].front(); }
  bool has(Flag flag) const { return (attributes.flags & flag) != 0; }
  MathFunction math() const { return static_cast<MathFunction>(attributes.integer); }
  DerivativeKind derivativeKind() const { return static_cast<DerivativeKind>(attributes.integer); }
  ValueSpan operandsFrom(size_t first) const { return ValueSpan(operands).subspan(first); }
};

struct Block {
  Values arguments;
  /// The last one is the terminator.
  std::vector<Inst*> insts;

  Inst& terminator() const { return *insts.back(); }
};

inline Inst* Value::definedBy(Op op) const { return def && def->op == op ? def : nullptr; }

/// Calls `visit` on each instruction, and then on those in its regions.
template <class Visit> void walk(const Block& block, Visit&& visit) {
  for (Inst* inst : block.insts) {
    visit(*inst);
    for (const Region& region : inst->regions)
      for (const Block* inner : region) walk(*inner, visit);
  }
}

/// The type found by following `path` from `base`.
Type typeAtPath(Type base, const Indices& path);
std::vector<Type> typesOf(ValueSpan values);
inline Values toValues(ValueSpan values) { return {values.begin(), values.end()}; }
inline void append(Values& values, ValueSpan more) { values.insert(values.end(), more.begin(), more.end()); }

} // namespace talus
