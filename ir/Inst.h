#pragma once

#include "ir/Attributes.h"
#include "ir/Instructions.h"
#include "ir/OpInfo.h"
#include "support/Location.h"

namespace talus {

struct Block;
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
  /// The fields of its defining instruction, if that is a `Fields`.
  template <class Fields> std::optional<Fields> match() const;
};

/// A struct of Instructions.h that is an instruction, and not only what several share.
template <class Fields>
concept Declared = requires { Fields::declaration; };

/// What an instruction computes, and from what: all of it but its place, its results and its regions.
class Operation {
public:
  template <Declared Fields> Operation(const Fields& fields, Flags flags = 0);
  /// For a kind that is chosen at run time, among those that are an `op::Unary` or an `op::Binary`.
  Operation(Op op, op::Unary fields, Flags flags = 0);
  Operation(Op op, op::Binary fields, Flags flags = 0);

  /// Only `Inst::become` changes it.
  Op op;
  Flags flags = 0;
  /// For code that treats all operands alike. Any other names them, through `Inst::as`.
  Values operands;

  bool has(Flag flag) const { return (flags & flag) != 0; }
  void setFlag(Flag flag, bool isSet = true) { flags = isSet ? flags | flag : flags & ~flag; }
  /// The same operation on other operands, which stand where the old ones did.
  Operation withOperands(Values others) const { return {op, flags, std::move(others), attributes}; }
  /// The function that one of its attributes names, or null.
  Function* namedFunction() const { return attributes.function; }
  /// The types that one of its attributes names.
  const std::vector<Type>& namedTypes() const { return attributes.types; }

  /// Whether the two compute the same. Flags that are only marks do not count.
  bool isSameAs(const Operation& other) const;
  size_t hash() const;

protected:
  friend class Cloner;
  friend struct SpelledOperation;
  Operation(Op op, Flags flags, Values operands, Attributes attributes)
      : op(op), flags(flags), operands(std::move(operands)), attributes(std::move(attributes)) {}

  Attributes attributes;
};

struct Successor {
  Block* block;
  Values arguments;
};

/// Blocks, of which the first is the entry. Once structured, there is exactly one.
using Region = std::vector<Block*>;

struct Inst : Operation {
  explicit Inst(Operation operation) : Operation(std::move(operation)) {}

  Location location;
  Values results;
  std::vector<Region> regions;
  std::vector<Successor> successors;

  /// `Fields` is a struct of Instructions.h.
  template <class Fields> bool is() const;
  /// Its operands and attributes by name. The lists point into the instruction, and last until it changes.
  template <class Fields> Fields as() const;
  template <class Fields> std::optional<Fields> match() const {
    return is<Fields>() ? std::optional(as<Fields>()) : std::nullopt;
  }

  /// Changes one field. If the instruction keeps its number of operands, earlier views of them stay valid.
  template <class Fields, class Field> void set(Field Fields::* field, const std::type_identity_t<Field>& content) {
    Fields fields = as<Fields>();
    fields.*field = content;
    setFields(fields);
  }
  /// Computes something else, for the same results and in the same place. It keeps the flags that still apply.
  void become(Operation operation);

  Value* result() const { return results.front(); }
  Block& body(size_t region = 0) const { return *regions[region].front(); }
  /// How many operands a field of this length stands for.
  size_t countOf(Length length) const;

private:
  template <class Fields> void setFields(const Fields& fields);
};

struct Block {
  Values arguments;
  /// The last one is the terminator.
  std::vector<Inst*> insts;

  Inst& terminator() const { return *insts.back(); }
  /// What it yields or returns.
  Values& outputs() const { return terminator().operands; }
};

inline Inst* Value::definedBy(Op op) const { return def && def->op == op ? def : nullptr; }
template <class Fields> std::optional<Fields> Value::match() const { return def ? def->match<Fields>() : std::nullopt; }

/// Calls `visit` on each instruction, and then on those in its regions.
template <class Visit> void walk(const Block& block, Visit&& visit) {
  for (Inst* inst : block.insts) {
    visit(*inst);
    for (const Region& region : inst->regions)
      for (const Block* inner : region) walk(*inner, visit);
  }
}

/// Calls `visit` on `outer`, and then on each instruction in its regions.
template <class Visit> void walk(const Inst& outer, Visit&& visit) {
  visit(outer);
  for (const Region& region : outer.regions)
    for (const Block* inner : region) walk(*inner, visit);
}

/// Whether the instruction takes the operand at this position over, rather than borrowing it.
bool consumesOperand(const Inst& inst, size_t operand);
/// Whether a result is only lent, so that it is neither consumed nor destroyed.
bool isBorrowedResult(const Inst& inst, size_t result);
/// The operand that the instruction's result is a borrowed part of, or null.
Value* lenderOf(const Inst& inst);
/// The operand that its first result is, changed in place; or null.
Value* changedInPlace(const Inst& inst);

/// The type found by following `path` from `base`.
Type typeAtPath(Type base, std::span<const int> path);
std::vector<Type> typesOf(ValueSpan values);
inline Values toValues(ValueSpan values) { return {values.begin(), values.end()}; }
inline void append(Values& values, ValueSpan more) { values.insert(values.end(), more.begin(), more.end()); }
inline Values joined(ValueSpan first, ValueSpan second) {
  Values values = toValues(first);
  append(values, second);
  return values;
}

} // namespace talus
