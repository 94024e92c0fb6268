#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace talus {

enum class TypeKind : uint8_t {
  Int,
  Bool,
  Double,
  Float,
  String,
  Array,
  Tuple,
  /// A struct or enum with its type arguments.
  Nominal,
  Function,
  /// A generic parameter, by position.
  Parameter,
  /// `T.TangentVector`, while T still holds a generic parameter.
  Tangent,
  /// A mutable local variable, before `structure` turns it into SSA values.
  Cell,
  /// The address of records in the thread's arena.
  Tape,
  /// Several scalars that are computed side by side, as a SIMD vector.
  Lanes,
  /// A counted reference to an arena that holds one forward sweep, and never changes. It may be empty.
  KeptTape,
};

enum class FunctionKind : uint8_t {
  /// Only the address of code.
  Thin,
  /// Code and what it captured.
  Closure,
  /// A closure with its JVP and VJP.
  Differentiable,
};

/// In the order of `FunctionKind`.
inline constexpr std::string_view functionKindSpellings[] = {"thin", "closure", "differentiable"};

/// Ends the name of the nominal type that `Type::tangent` makes for another.
inline constexpr std::string_view tangentSuffix = ".TangentVector";

struct NominalDecl;
struct Parameter;

/// Types are interned for the life of the process, so they copy and compare as pointers.
class Type {
public:
  struct Storage;
  Type() = default;

  static Type integer();
  static Type boolean();
  static Type f64();
  static Type f32();
  static Type string();
  static Type tape();
  static Type keptTape();
  static Type array(Type element);
  /// `labels` is empty or has an entry, perhaps empty, for each element. `Void` is the empty tuple.
  static Type tuple(std::vector<Type> elements, std::vector<std::string> labels = {});
  static Type nominal(std::string_view name, std::vector<Type> arguments = {});
  static Type function(FunctionKind kind, const std::vector<Parameter>& parameters, std::vector<Type> results);
  static Type parameter(unsigned index);
  static Type cell(Type content);
  static Type lanes(Type scalar, unsigned width);

  explicit operator bool() const { return storage != nullptr; }
  bool operator==(const Type&) const = default;
  const void* identity() const { return storage; }

  TypeKind kind() const;
  bool is(TypeKind wanted) const { return kind() == wanted; }
  bool isFloat() const { return is(TypeKind::Double) || is(TypeKind::Float); }
  bool isArray() const { return is(TypeKind::Array); }
  bool isAggregate() const { return is(TypeKind::Tuple) || is(TypeKind::Nominal); }
  bool isPlainClosure() const { return is(TypeKind::Function) && functionKind() == FunctionKind::Closure; }

  /// Of an Array, Cell, Lanes or Tangent.
  Type element() const;
  /// The index of a Parameter, or the width of Lanes.
  unsigned number() const;
  /// A Tuple's elements, or a Nominal's type arguments.
  const std::vector<Type>& arguments() const;
  const std::vector<std::string>& labels() const;
  std::string_view name() const;
  const NominalDecl& decl() const;
  /// The stored parts of an aggregate. An enum's are its Int tag, then a payload tuple for each case.
  const std::vector<Type>& fields() const;

  FunctionKind functionKind() const;
  const std::vector<Parameter>& parameters() const;
  const std::vector<Type>& results() const;

  bool isGeneric() const;
  /// Owns no memory, so that a copy is its bits.
  bool isTrivial() const;
  /// Holds a Double or Float at some depth, closures' captures aside.
  bool holdsFloats() const;
  /// `Differentiable` in the language's sense. Not for a generic type.
  bool isDifferentiable() const;
  /// The language's `TangentVector`. For a nominal type that leaves something out, it is the nominal type
  /// `NAME.TangentVector` with the same arguments, whose `decl()` is derived from NAME's.
  Type tangent() const;
  /// Replaces each Parameter by its entry in `replacements`.
  Type substituted(const std::vector<Type>& replacements) const;

  /// The spelling in TIL text.
  std::string str() const;

private:
  friend struct TypeTable;
  explicit Type(const Storage* storage) : storage(storage) {}
  const Storage* storage = nullptr;
};

struct Parameter {
  Type type;
  /// The callee consumes the argument. `inout` is an owned parameter and one more result.
  bool owned = false;
  bool operator==(const Parameter&) const = default;
};

/// An enum's fields are its tag, and then a payload for each case.
inline constexpr int tagField = 0;
inline constexpr int firstPayloadField = 1;

/// A stored property, or an enum case, whose type is then the tuple of its payload.
struct Member {
  std::string name;
  Type type;
  bool noDerivative = false;
  /// An Int, or an array of them, that describes the shape of its value, and so is kept in tangents.
  bool isShape = false;
  /// A case that keeps each value of its payload in an array of one element, so that its enum can hold itself.
  bool isIndirect = false;
  bool operator==(const Member&) const = default;
};

struct NominalDecl {
  /// With its module, as in `Spring.Spring` or `Core.Optional`.
  std::string name;
  bool isEnum = false;
  /// Declared `Differentiable`. `Core.Optional` is so only where its argument is.
  bool isDifferentiable = false;
  unsigned genericCount = 0;
  std::vector<Member> members;
  bool operator==(const NominalDecl&) const = default;
};

/// Gives `decl.name` its meaning, in place of any earlier one. Types may name it beforehand.
void defineNominal(NominalDecl decl);
const NominalDecl* findNominal(std::string_view name);
/// Whether the tangent of a concrete struct has a member for this one.
bool isKeptInTangent(const Member& member, Type memberType);

/// The types of the values that a concrete `type` becomes once aggregates are flattened, in order.
std::vector<Type> leafTypes(Type type);

} // namespace talus

template <> struct std::hash<talus::Type> {
  size_t operator()(talus::Type type) const { return reinterpret_cast<uintptr_t>(type.identity()) >> 4; }
};
