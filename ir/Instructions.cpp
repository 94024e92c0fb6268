// Turns the structs of Instructions.h into the uniform storage of `Operation` and back, and into the table `allOps`.
#include "ir/FieldBinding.h"
#include "ir/Inst.h"
#include "support/Diagnostics.h"

#include <array>
#include <limits>
#include <unordered_map>

namespace talus {
namespace {

// Each type of field has its `infoFor`, a `Writer::write` and a `Reader::read`. The pointer that `infoFor` takes is
// null, and only selects the overload.

using Slot = AttributeInfo::Slot;

template <class Field>
concept Enumeration = std::is_enum_v<Field>;
template <class Field>
concept Number = requires(Field field) { field.number; };
template <class Field>
concept IndexList = std::is_base_of_v<ListField<int>, Field>;

template <Use use> constexpr OperandInfo infoFor(Operand<use>*) { return {use, Length::One}; }
template <Use use, Length length> constexpr OperandInfo infoFor(OperandList<use, length>*) { return {use, length}; }
constexpr AttributeInfo infoFor(MathFunction*) { return {Slot::Choice, {}, mathFunctionSpellings}; }
constexpr AttributeInfo infoFor(DerivativeKind*) { return {Slot::Choice, {}, derivativeKindSpellings}; }
constexpr AttributeInfo infoFor(DerivedOperation*) { return {Slot::Choice, {}, derivedOperationSpellings}; }
constexpr AttributeInfo infoFor(std::string_view*) { return {Slot::Text}; }
constexpr AttributeInfo infoFor(op::Path*) { return {Slot::Indices}; }
constexpr AttributeInfo infoFor(op::Types*) { return {Slot::Types}; }
constexpr AttributeInfo infoFor(Function**) { return {Slot::Function}; }
constexpr AttributeInfo infoFor(Literal*) { return {Slot::Literal}; }
template <IndexList Field> constexpr AttributeInfo infoFor(Field*) { return {Slot::Indices, Field::keyword}; }
template <Number Field> constexpr AttributeInfo infoFor(Field*) {
  using Limits = std::numeric_limits<decltype(Field::number)>;
  return {Slot::Number, Field::keyword, {}, Field().number, Limits::min(), Limits::max()};
}

/// Stores fields in an instruction: each operand after the last, and each attribute in its slot.
struct Writer {
  template <Use use> void write(Operand<use> field) { operands.push_back(field); }
  void write(const ListField<Value*>& field) { append(operands, field); }
  void write(Enumeration auto field) { attributes.choice = static_cast<uint8_t>(field); }
  void write(Number auto field) { attributes.number = field; }
  void write(std::string_view field) { attributes.text = field.empty() ? std::string_view() : intern(field); }
  void write(const ListField<int>& field) { attributes.indices.assign(field.begin(), field.end()); }
  void write(const op::Types& field) { attributes.types.assign(field.begin(), field.end()); }
  void write(Function* field) { attributes.function = field; }
  void write(Literal field) { attributes.setLiteral(field); }

  template <Use use> static size_t operandCount(Operand<use>) { return 1; }
  template <Use use, Length length> static size_t operandCount(const OperandList<use, length>& field) {
    return field.size();
  }
  static size_t operandCount(const auto&) { return 0; }

  template <class Fields> void writeAll(const Fields& fields) {
    withFields(fields, [&](const auto&... field) {
      operands.reserve((operandCount(field) + ... + 0));
      (write(field), ...);
    });
  }

  Values& operands;
  Attributes& attributes;
};

/// Fills in fields from an instruction, in the order of their declaration.
struct Reader {
  template <Use use> void read(Operand<use>& field) { field = *next++; }
  template <Use use, Length length> void read(OperandList<use, length>& field) {
    field = ValueSpan(next, inst.countOf(length));
    next += field.size();
  }
  template <Enumeration Field> void read(Field& field) const { field = static_cast<Field>(attributes.choice); }
  template <Number Field> void read(Field& field) const {
    field.number = static_cast<decltype(field.number)>(attributes.number);
  }
  void read(std::string_view& field) const { field = attributes.text; }
  void read(ListField<int>& field) const { field = attributes.indices; }
  void read(op::Types& field) const { field = attributes.types; }
  void read(Function*& field) const { field = attributes.function; }
  void read(Literal& field) const { field = attributes.literal(); }

  const Inst& inst;
  const Attributes& attributes;
  Value* const* next;
};

// The table

/// The `OperandInfo`s or the `AttributeInfo`s of some fields.
template <class Info, class... Field> constexpr auto collect() {
  std::array<Info, (std::is_same_v<Info, decltype(infoFor(static_cast<Field*>(nullptr)))> + ... + 0)> infos{};
  [[maybe_unused]] auto add = [next = infos.begin()](auto info) mutable {
    if constexpr (std::is_same_v<Info, decltype(info)>) *next++ = info;
  };
  (add(infoFor(static_cast<Field*>(nullptr))), ...);
  return infos;
}

constexpr bool haveSlotsOfTheirOwn(std::span<const AttributeInfo> attributes) {
  return std::ranges::all_of(attributes, [&](const AttributeInfo& attribute) {
    return attribute.slot == Slot::Literal ? attributes.size() == 1
                                           : std::ranges::count(attributes, attribute.slot, &AttributeInfo::slot) == 1;
  });
}

template <class... Field> struct FieldInfos {
  static constexpr auto operands = collect<OperandInfo, Field...>();
  static constexpr auto attributes = collect<AttributeInfo, Field...>();
  static_assert(std::ranges::count(operands, Length::Rest, &OperandInfo::length) <= 1,
                "only one list of an instruction can take the rest of the operands");
  static_assert(haveSlotsOfTheirOwn(attributes), "two attributes of an instruction need the same slot of 'Attributes'");
};

template <class Fields> constexpr OpInfo makeInfo() {
  auto infosOf = []<class... Field>(Field&...) { return FieldInfos<Field...>(); };
  using Infos = decltype(withFields(std::declval<Fields&>(), infosOf));
  return {Fields::declaration, Infos::operands, Infos::attributes};
}

constexpr OpInfo table[] = {
#define OP(Name) makeInfo<op::Name>(),
#include "ir/Ops.def"
};

template <class Fields> constexpr Op kindOf = {};
#define OP(Name) template <> constexpr Op kindOf<op::Name> = Op::Name;
#include "ir/Ops.def"

/// Whether the instruction is a `Fields`, or is declared as deriving from it.
template <class Fields> bool hasFields(Op kind) {
  if constexpr (Declared<Fields>) {
    return kind == kindOf<Fields>;
  } else {
    static constexpr bool derives[] = {
#define OP(Name) std::is_base_of_v<Fields, op::Name>,
#include "ir/Ops.def"
    };
    return derives[static_cast<size_t>(kind)];
  }
}

[[noreturn]] void refuseFields(Op kind) {
  internalError(format("'{}' is taken for another instruction", spelling(kind)));
}

} // namespace

constinit const std::span<const OpInfo> allOps = table;

std::optional<Op> opNamed(std::string_view name) {
  static const std::unordered_map<std::string_view, Op> byName = {
#define OP(Name) {op::Name::declaration.spelling, Op::Name},
#include "ir/Ops.def"
  };
  auto found = byName.find(name);
  return found == byName.end() ? std::nullopt : std::optional(found->second);
}

template <Declared Fields> Operation::Operation(const Fields& fields, Flags flags) : op(kindOf<Fields>), flags(flags) {
  Writer{operands, attributes}.writeAll(fields);
}

Operation::Operation(Op op, op::Unary fields, Flags flags) : op(op), flags(flags), operands{fields.operand} {
  if (!hasFields<op::Unary>(op)) refuseFields(op);
}

Operation::Operation(Op op, op::Binary fields, Flags flags)
    : op(op), flags(flags), operands{fields.left, fields.right} {
  if (!hasFields<op::Binary>(op)) refuseFields(op);
}

template <class Fields> bool Inst::is() const { return hasFields<Fields>(op); }

template <class Fields> Fields Inst::as() const {
  if (!is<Fields>()) refuseFields(op);
  Fields fields{};
  [[maybe_unused]] Reader reader{*this, attributes, operands.data()};
  withFields(fields, [&](auto&... field) { (reader.read(field), ...); });
  return fields;
}

template <class Fields> void Inst::setFields(const Fields& fields) {
  // The fields point into the instruction, so they are written elsewhere first. The instruction then keeps its own
  // buffers where it can, so that other views of it stay valid.
  Values newOperands;
  Attributes newAttributes;
  Writer{newOperands, newAttributes}.writeAll(fields);
  operands.assign(newOperands.begin(), newOperands.end());
  if (newAttributes != attributes) attributes = std::move(newAttributes);
}

#define INSTANTIATE(Fields)                                                                                            \
  template bool Inst::is<Fields>() const;                                                                              \
  template Fields Inst::as<Fields>() const;                                                                            \
  template void Inst::setFields(const Fields&);
INSTANTIATE(op::Unary)
INSTANTIATE(op::Binary)
INSTANTIATE(op::AnyCheck)
INSTANTIATE(op::AnyMap)
INSTANTIATE(op::AnyLaneRead)
INSTANTIATE(op::AnyLaneWrite)
#define OP(Name) INSTANTIATE(op::Name) template Operation::Operation(const op::Name&, Flags);
#include "ir/Ops.def"

} // namespace talus
