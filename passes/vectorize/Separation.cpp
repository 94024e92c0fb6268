#include "passes/vectorize/Separation.h"

#include <unordered_map>

namespace talus::vectorize {
namespace {

constexpr size_t mostPairs = 4096;
constexpr size_t mostDistances = 12;
/// With fewer lanes than this, the array is better left to scalar code.
constexpr int64_t fewestLanes = 4;

/// A subscript as stride · index + fixed + the rest, where the first two hold only invariant values.
struct Subscript {
  Polynomial stride;
  Polynomial fixed;
  Polynomial rest;
};

class Separator {
public:
  Separator(const Inst& loop, const LoopInterior& interior) : index(Loop(loop).index), interior(interior) {
    walk(loop.body(), [&](const Inst& inst) {
      if (inst.op == Op::For) innerLoops[Loop(inst).index] = &inst;
    });
  }

  /// It is enough that one step of their paths keeps them apart.
  std::optional<Separation> ofAccesses(const ElementAccess& first, const ElementAccess& second) {
    size_t subscript = 0;
    for (size_t step = 0; step < std::min(first.path.size(), second.path.size()); ++step) {
      if (first.path[step] != second.path[step]) return Separation();
      if (first.path[step] != indexStep) continue;
      if (auto found = ofSubscripts(split(first.subscripts[subscript]), split(second.subscripts[subscript])))
        return found;
      ++subscript;
    }
    return std::nullopt;
  }

private:
  const Subscript& split(Value* value) {
    auto [entry, isNew] = subscripts.try_emplace(value);
    Subscript& parts = entry->second;
    if (!isNew) return parts;
    Polynomial whole = Polynomial::of(value);
    for (const auto& [atoms, coefficient] : whole.terms()) {
      Values others = atoms;
      if (std::erase(others, index) == 1 && interior.areInvariant(others))
        parts.stride += Polynomial(coefficient, others);
      else
        (interior.areInvariant(atoms) ? parts.fixed : parts.rest) += Polynomial(coefficient, atoms);
    }
    return parts;
  }

  std::optional<Separation> ofSubscripts(const Subscript& first, const Subscript& second) const {
    if (first.stride != second.stride) return std::nullopt;
    Polynomial difference = first.fixed - second.fixed;
    if (first.stride == Polynomial()) {
      bool areFixed = first.rest == Polynomial() && second.rest == Polynomial();
      return areFixed && difference.constant().value_or(0) != 0 ? std::optional(Separation()) : std::nullopt;
    }
    std::optional<Separation> found;
    // With a stride of 1, inner loops could stay within one stride only by running once.
    if (std::abs(first.stride.constant().value_or(0)) != 1 ||
        (first.rest == Polynomial() && second.rest == Polynomial()))
      found = asRows(first, second, difference);
    return found ? found : asColumns(first, second, difference);
  }

  /// Each iteration has a stretch of its own, as in a[i · n + j] for j in 0 ..< n.
  std::optional<Separation> asRows(const Subscript& first, const Subscript& second,
                                   const Polynomial& difference) const {
    Distance distance{first.stride, difference, difference};
    // The two lanes may be at different places in an inner loop, so its index does not cancel.
    for (const Polynomial& rest : {first.rest, Polynomial() - second.rest})
      for (const auto& [atoms, coefficient] : rest.terms()) {
        auto inner = atoms.size() == 1 ? innerLoops.find(atoms.front()) : innerLoops.end();
        if (inner == innerLoops.end()) return std::nullopt;
        Loop bounds(*inner->second);
        if (!interior.isInvariant(bounds.begin) || !interior.isInvariant(bounds.end)) return std::nullopt;
        Polynomial atFirst = Polynomial::of(bounds.begin) * Polynomial(coefficient);
        Polynomial atLast = (Polynomial::of(bounds.end) - Polynomial(1)) * Polynomial(coefficient);
        distance.low += coefficient > 0 ? atFirst : atLast;
        distance.high += coefficient > 0 ? atLast : atFirst;
      }
    return settle(distance);
  }

  /// All else moves the subscripts by whole rows, as in a[j · n + i] and a[(j - 1) · n + i].
  std::optional<Separation> asColumns(const Subscript& first, const Subscript& second,
                                      const Polynomial& difference) const {
    if (first.rest == Polynomial()) return std::nullopt;
    auto [rowAtoms, rowFactor] = *first.rest.terms().begin();
    Values row = rowAtoms;
    std::erase_if(row, [&](const Value* atom) { return !interior.isInvariant(atom); });
    Polynomial rowLength(rowFactor, row);
    if (!Polynomial(rowFactor).constant()) return std::nullopt;
    for (const Polynomial& part : {first.rest, second.rest, difference})
      for (const auto& [atoms, coefficient] : part.terms()) {
        if (!Polynomial(coefficient).constant()) return std::nullopt;
        bool isWithinStride = atoms.empty() && std::abs(coefficient) < std::abs(first.stride.constant().value_or(0));
        bool isWholeRows =
            coefficient % rowFactor == 0 && std::ranges::includes(atoms, row, {}, &Value::id, &Value::id);
        if (!isWithinStride && !isWholeRows) return std::nullopt;
      }
    return settle({first.stride, rowLength, rowLength, /*mustBeFar=*/true});
  }

  /// Decides now if all is constant, and otherwise leaves the test to the program.
  static std::optional<Separation> settle(const Distance& distance) {
    auto stride = distance.stride.constant();
    auto low = distance.low.constant();
    auto high = distance.high.constant();
    if (!stride || !low || !high) return Separation{.distances = {distance}};
    int64_t size = std::abs(*stride);
    bool isNear = -size < *low && *high < size;
    if (!distance.mustBeFar && (isNear || (*low == *high && *low % size != 0))) return Separation();
    int64_t lanes = std::max(*low, -*high) / size;
    return lanes >= fewestLanes ? std::optional(Separation{.mostLanes = lanes}) : std::nullopt;
  }

  Value* index;
  const LoopInterior& interior;
  std::unordered_map<const Value*, const Inst*> innerLoops;
  std::unordered_map<const Value*, Subscript> subscripts;
};

} // namespace

Value* Distance::emitTest(Builder& builder, unsigned width) const {
  // No array is so long, and a stride for each lane cannot then overflow.
  constexpr int64_t largestStride = int64_t{1} << 48;
  auto less = [&](Value* a, Value* b) { return builder.compare(Op::Less, a, b); };
  auto atMost = [&](Value* a, Value* b) { return builder.compare(Op::LessEqual, a, b); };
  Value* step = stride.emit(builder);
  Value* size = greaterOf(builder, step, builder.unary(Op::Negate, step));
  Value* least = low.emit(builder);
  Value* most = high.emit(builder);
  Value* span = builder.multiply(size, builder.integer(width));
  Value* isApart = builder.binary(Op::Or, atMost(span, least), atMost(most, builder.unary(Op::Negate, span)));
  if (!mustBeFar) {
    Value* isNear = builder.binary(Op::And, less(builder.unary(Op::Negate, size), least), less(most, size));
    isApart = builder.binary(Op::Or, isApart, isNear);
  }
  Value* isSound = builder.binary(Op::And, less(builder.integer(0), size), less(size, builder.integer(largestStride)));
  return builder.binary(Op::And, isSound, isApart);
}

void Separation::add(const Separation& other) {
  mostLanes = std::min(mostLanes, other.mostLanes);
  for (const Distance& distance : other.distances)
    if (std::ranges::count(distances, distance) == 0) distances.push_back(distance);
}

std::optional<Separation> separate(const Inst& loop, const LoopInterior& interior,
                                   const std::vector<ElementAccess>& accesses) {
  Separator separator(loop, interior);
  Separation all;
  size_t pairs = 0;
  for (size_t i = 0; i < accesses.size(); ++i)
    for (size_t j = i; j < accesses.size(); ++j) {
      if (accesses[i].kind == accesses[j].kind && accesses[i].kind != ElementAccess::Writes) continue;
      std::optional<Separation> found = separator.ofAccesses(accesses[i], accesses[j]);
      if (!found || ++pairs > mostPairs) return std::nullopt;
      all.add(*found);
      if (all.distances.size() > mostDistances) return std::nullopt;
    }
  return all;
}

} // namespace talus::vectorize
