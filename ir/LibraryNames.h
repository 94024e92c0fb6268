// The declarations of the standard library that the compiler knows by name. No other file spells these names.
//
// Each row makes a constant: `library::sequenceCount.name` is "count", as source code writes it, and
// `library::matrix.path` is "Core.Matrix", as TIL does. A unit test fails if the library lacks a row's declaration.
#pragma once

#include <cstdint>
#include <string_view>

// clang-format off
#define TALUS_LIBRARY_NAMES(ROW)                                                                                       \
  ROW(optional,            Enum,     "Core.Optional",                 "`T?` stands for it")                            \
  ROW(optionalNone,        Case,     "Core.Optional.none",            "`nil` stands for it")                           \
  ROW(optionalSome,        Case,     "Core.Optional.some",            "it wraps a `T` where a `T?` is needed")         \
  ROW(numeric,             Protocol, "Core.Numeric",                  "its types take integer literals")               \
  ROW(real,                Protocol, "Core.Real",                     "its types take all number literals")            \
  ROW(integerLiteral,      Protocol, "Core.ExpressibleByIntegerLiteral",                                               \
                                                                      "its types take integer literals by a call")     \
  ROW(fromIntegerLiteral,  Function, "Core.ExpressibleByIntegerLiteral.init(integerLiteral:)",                         \
                                                                      "an integer literal calls it")                   \
  ROW(floatLiteral,        Protocol, "Core.ExpressibleByFloatLiteral","its types take floating literals by a call")    \
  ROW(fromFloatLiteral,    Function, "Core.ExpressibleByFloatLiteral.init(floatLiteral:)",                             \
                                                                      "a floating literal calls it")                   \
  ROW(additive,            Protocol, "Core.AdditiveArithmetic",       "a struct meets it property by property")        \
  ROW(field,               Protocol, "Core.AlgebraicField",           "its types are the elements of matrices")        \
  ROW(fixedTangent,        Protocol, "Core._FixedTangent",            "tangents of one shape conform unasked")         \
  ROW(differentiable,      Protocol, "Core.Differentiable",           "its types are given a `TangentVector`")         \
  ROW(tangent,             Protocol, "Core._Tangent",                 "`T.TangentVector == T` stands for it")          \
  ROW(equatable,           Protocol, "Core.Equatable",                "tuples, arrays and the like conform unasked")   \
  ROW(equals,              Function, "Core.Equatable.==(_:_:)",       "the structural `==` calls a type's own")        \
  ROW(describable,         Protocol, "Core.CustomStringConvertible",  "its types choose how they are printed")         \
  ROW(description,         Getter,   "Core.CustomStringConvertible.description.get",                                   \
                                                                      "`print` and interpolation show its value")      \
  ROW(sequence,            Protocol, "Core.Sequence",                 "`for` walks its types")                         \
  ROW(sequenceElementType, Alias,    "Core.Sequence.Element",         "it becomes a hidden generic parameter")         \
  ROW(sequenceCount,       Getter,   "Core.Sequence.count.get",       "`for` reads it once, before the loop")          \
  ROW(sequenceElement,     Function, "Core.Sequence._element(at:)",   "`for` calls it in each iteration")              \
  ROW(sequenceMap,         Function, "Core.Sequence.map(_:)",         "it converts an array element by element")       \
  ROW(sequenceReversed,    Function, "Core.Sequence.reversed()",      "`for` over a reversed range counts down")       \
  ROW(characters,          Getter,   "Core.String._characters.get",    "it stands for a string as a sequence")         \
  ROW(reversed,            Struct,   "Core.Reversed",                 "it converts to an array where one is needed")   \
  ROW(range,               Struct,   "Core.Range",                    "`for` counts between its two fields")           \
  ROW(rangeContains,       Function, "Core.Range.contains(_:)",       "a pattern that is a `Range` calls it")          \
  ROW(closedRange,         Struct,   "Core.ClosedRange",              "`for` counts between its two fields")           \
  ROW(closedRangeContains, Function, "Core.ClosedRange.contains(_:)", "a pattern that is a `ClosedRange` calls it")    \
  ROW(rangeFrom,           Function, "Core._rangeFrom(_:)",           "postfix `a...` calls it")                       \
  ROW(matrix,              Struct,   "Core.Matrix",                   "C and Python see it as a two-dimensional array")\
  ROW(tensor,              Struct,   "Core.Tensor",                   "C and Python see it as an array of any rank")   \
  ROW(complex,             Struct,   "Core.Complex",                  "C and Python see it as their own")              \
  ROW(mapElements,         Function, "Core._mapElements(_:_:)",       "an element-wise call on one container calls it")\
  ROW(zipElements,         Function, "Core._zipElements(_:_:_:)",     "one on two containers calls it")                \
  ROW(changeElements,      Function, "Core._changeElements(_:_:)",    "`a *= x` on a container calls it")              \
  ROW(changePairs,         Function, "Core._changePairs(_:_:_:)",     "`a *= b` on two containers calls it")           \
  ROW(multiplyTangent,     Function, "Core._multiplyTangent(_:_:)",   "`k * tangent` calls it")                        \
  ROW(divideTangent,       Function, "Core._divideTangent(_:_:)",     "`tangent / k` calls it")                        \
  ROW(sequenceSum,         Function, "Core.Sequence.sum()",           "of nested arrays it sums at every depth")       \
  ROW(norm,                Function, "Core.norm(_:)",                 "its square becomes a sum of squares")           \
  ROW(formatArgument,      Getter,   "Core.Real._formatArgument.get", "`String(format:)` gets it for a number")        \
  ROW(keptTape,            Struct,   "Core._Tape",                    "it stands for TIL's `KeptTape`")                \
  ROW(applyInverse,        Function, "Core._applyInverse(_:_:_:_:)",  "lanes may take turns in it")                    \
  ROW(alongCaptures,       Function, "Core._alongCaptures(_:)",       "only the compiler sees a closure's captures")   \
  ROW(readMatrix,          Function, "Core.readMatrix(_:skipLines:)", "a `static let` must not call it early")         \
  ROW(readTensor,          Function, "Core.readTensor(_:)",           "a `static let` must not call it early")         \
  ROW(readLines,           Function, "Core.readLines(_:)",            "a `static let` must not call it early")         \
  ROW(readCells,           Function, "Core.readCells(_:separator:skipLines:)",                                         \
                                                                      "a `static let` must not call it early")         \
  ROW(commandLine,         Enum,     "Core.CommandLine",              "a `static let` must not read it early")         \
  ROW(sparseMatrix,        Struct,   "Core.SparseMatrix",             "one from C is checked")                         \
  ROW(sparsityPattern,     Struct,   "Core.SparsityPattern",          "C keeps one between its calls")                 \
  ROW(hostGradient,        Function, "TalusHost.hostGradient(_:_:)",  "an exported gradient calls it")                 \
  ROW(hostJvp,             Function, "TalusHost.hostJvp(_:_:_:)",     "an exported JVP calls it")                      \
  ROW(hostVjp,             Function, "TalusHost.hostVjp(_:_:_:)",     "an exported VJP calls it")                      \
  ROW(hostJacobian,        Function, "TalusHost.hostJacobian(_:_:)",  "an exported Jacobian calls it")                 \
  ROW(hostHessian,         Function, "TalusHost.hostHessian(_:_:)",   "an exported Hessian calls it")                  \
  ROW(hostJacobianPattern, Function, "TalusHost.hostJacobianSparsity(_:_:)",                                           \
                                                                      "an exported pattern calls it")                  \
  ROW(hostHessianPattern,  Function, "TalusHost.hostHessianSparsity(_:_:)",                                            \
                                                                      "an exported pattern calls it")                  \
  ROW(hostSparseJacobian,  Function, "TalusHost.hostSparseJacobian(_:_:_:)",                                           \
                                                                      "an exported sparse Jacobian calls it")          \
  ROW(hostSparseHessian,   Function, "TalusHost.hostSparseHessian(_:_:_:)",                                            \
                                                                      "an exported sparse Hessian calls it")           \
  ROW(hostHvp,             Function, "TalusHost.hostHvp(_:_:_:)",     "an exported Hessian-vector product calls it")
// clang-format on

namespace talus::library {

/// The module that every other one imports.
inline constexpr std::string_view coreModule = "Core";
/// The module that a shared library's exported derivatives are built from.
inline constexpr std::string_view hostModule = "TalusHost";

enum class Kind : uint8_t { Struct, Enum, Protocol, Alias, Case, Function, Getter };

struct Declaration {
  consteval Declaration(Kind kind, std::string_view path, std::string_view reason)
      : kind(kind), path(path), reason(reason) {
    size_t open = path.find('(');
    name = path.substr(0, kind == Kind::Getter ? path.rfind('.') : open);
    name.remove_prefix(name.rfind('.') + 1);
    if (size_t colon = path.find(':'); colon != path.npos) firstLabel = path.substr(open + 1, colon - open - 1);
  }

  Kind kind;
  /// The module, the type that it is a member of, and its name with labels. Of a type or a protocol's requirement, this
  /// is the symbol in TIL.
  std::string_view path;
  /// Why the compiler knows it.
  std::string_view reason;
  /// Two parts of `path`: `_element` and `at` of `Core.Sequence._element(at:)`.
  std::string_view name, firstLabel;
};

#define TALUS_DEFINE(constant, kind, path, reason) inline constexpr Declaration constant{Kind::kind, path, reason};
TALUS_LIBRARY_NAMES(TALUS_DEFINE)
#undef TALUS_DEFINE

} // namespace talus::library
