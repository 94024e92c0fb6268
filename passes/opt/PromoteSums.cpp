// The reverse of reading a[k] in a loop adds to that element in each iteration, which must wait for the one before.
// Where a loop does nothing with an array but add to it in any order, it can sum such terms first:
//
//   for %i in 0 ..< %n (%a) {           %sum = for %i in 0 ..< %n (%a, %s = 0) {
//     %a[%k] += %x                =>      %s += %x
//     %a[%i] += %y                        %a[%i] += %y
//   }                                   }
//                                       if 0 < %n { %a[%k] += %sum }
#include "ir/edit/Results.h"
#include "passes/analysis/CarriedArrays.h"
#include "passes/analysis/Paths.h"
#include "passes/opt/FunctionPasses.h"
#include "passes/opt/Loops.h"

#include <utility>

namespace talus {
namespace {

/// More sums than this would not stay in registers anyway.
constexpr size_t mostSums = 64;

/// Takes the additions to fixed elements of one carried array out of a loop.
class SumPromoter {
public:
  SumPromoter(Inst& loop, size_t position, const Uses& uses) : loop(loop), position(position), uses(uses) {}

  bool run(Builder& before, Builder after, const LoopInterior& interior) {
    std::optional<CarriedArray> array = followCarriedArray(loop, position, uses);
    auto adds = [](const ElementAccess& access) { return access.kind == ElementAccess::Adds; };
    if (!array || !std::ranges::all_of(array->accesses, adds)) return false;
    for (const ElementAccess& access : array->accesses)
      if (interior.areInvariant(access.subscripts) && !isInInnerLoop(*access.inst)) note(*access.inst);
    if (elements.empty()) return false;

    Values sums;
    size_t first = loop.results.size();
    for (const Element& element : elements)
      sums.push_back(
          addCarried(*before.function, loop, before.defaultOf(Access(*element.update).element->type)).argument);
    collect(before, loop.body(), sums);
    for (size_t i = 0; i < sums.size(); ++i) setNext(loop, first + i, sums[i]);

    // The loop gets a new result, and the additions define the old one, so that its uses stay as they are.
    Value* result = loop.results[position];
    Value* whole = renewResult(*before.function, loop, position, result->type);
    for (size_t i = 0; i < elements.size(); ++i) whole = addSum(after, whole, elements[i], loop.results[first + i]);
    setResults(*whole->def, {result});
    return true;
  }

private:
  struct Element {
    /// One of the additions to it.
    const Inst* update;
    bool isAlwaysReached = false;
  };

  /// What an inner loop has left in it stays there, since only its own body can sum it.
  bool isInInnerLoop(const Inst& update) const {
    const Inst* owner = uses.of(Access(update).element).front().owner;
    for (; owner && owner->op == Op::If; owner = ownerOf(*owner)) {
    }
    return owner != nullptr;
  }

  const Inst* ownerOf(const Inst& choice) const {
    std::span<const UseSite> sites = uses.of(Choice(choice).condition);
    return std::ranges::find(sites, &choice, &UseSite::user)->owner;
  }

  void note(const Inst& update) {
    auto known =
        std::ranges::find_if(elements, [&](const Element& other) { return Path(*other.update) == Path(update); });
    size_t number = known - elements.begin();
    if (number == mostSums) return;
    if (number == elements.size()) elements.push_back({&update});
    elements[number].isAlwaysReached |= !uses.of(Access(update).element).front().owner;
    numbers[&update] = number;
  }

  /// Makes the block add to the sums, and no longer to the array.
  void collect(const Builder& model, Block& block, Values& sums) {
    std::vector<Inst*> insts = std::exchange(block.insts, {});
    Builder builder = model.in(block);
    for (Inst* inst : insts) {
      if (auto found = numbers.find(inst); found != numbers.end()) {
        const Inst& sum = *Access(*inst).element->def;
        Value*& total = sums[found->second];
        builder.location = inst->location;
        total = builder.binary(sum.op, total, additionBy(*inst, uses)->addend, sum.flags);
        // It stores what it has read, and so `simplify` removes it.
        auto same = inst->as<op::Update>();
        inst->set(&op::Update::element, builder.extract(same.base, same.path, same.subscripts));
      } else if (inst->op == Op::If) {
        Values arms[] = {sums, sums};
        for (size_t arm : {0, 1}) collect(model, inst->body(arm), arms[arm]);
        for (size_t i = 0; i < sums.size(); ++i)
          if (arms[0][i] != arms[1][i]) sums[i] = addYielded(*builder.function, *inst, arms[0][i], arms[1][i]);
      }
      builder.insert(*inst);
    }
  }

  /// The subscripts are in range only if some addition ran, as one did if the sum is not 0.
  Value* addSum(Builder& builder, Value* array, const Element& element, Value* sum) const {
    Value* hasRun = nullptr;
    if (!element.isAlwaysReached)
      hasRun = builder.compare(Op::NotEqual, sum, builder.defaultOf(sum->type));
    else
      hasRun = loop.op == Op::For ? builder.compare(Op::Less, Loop(loop).begin, Loop(loop).end) : builder.boolean(true);
    if (hasRun->type.is(TypeKind::Lanes)) hasRun = builder.value(op::LaneAny{{hasRun}}, Type::boolean());
    auto add = [&](Builder& inner) {
      Access access(*element.update);
      Value* old = inner.extract(array, access.path, access.subscripts);
      Flags flags = sum->type.is(TypeKind::Int) ? 0 : Reassociate;
      return Values{inner.update(array, access.path, access.subscripts, inner.binary(Op::Add, old, sum, flags))};
    };
    return builder.ifThenElse(hasRun, add, [&](Builder&) { return Values{array}; }).front();
  }

  Inst& loop;
  size_t position;
  const Uses& uses;
  std::vector<Element> elements;
  std::unordered_map<const Inst*, size_t> numbers;
};

bool carriesArrays(const Inst& inst) {
  return isLoop(inst) && std::ranges::any_of(typesOf(inst.results), &Type::isArray);
}

} // namespace

bool promoteSums(Function& function, EffectAnalysis& effects) {
  bool hasWork = false;
  walk(function, [&](const Inst& inst) { hasWork |= carriesArrays(inst); });
  if (!hasWork) return false;
  bool changed = separateAdditions(function);
  if (changed) removeDeadCode(function, effects);
  // Each round takes the sums out of one more level of loops.
  constexpr unsigned mostLevels = 4;
  for (unsigned level = 0; level < mostLevels; ++level) {
    bool hasMoved = false;
    LoopInterior interior;
    Rewriter rewriter(function);
    rewriter.run([&](Builder& before, Inst& inst) {
      if (!carriesArrays(inst)) return true;
      interior.enter(inst);
      Uses uses(inst.body());
      for (size_t position = 0, count = inst.results.size(); position < count; ++position)
        if (inst.results[position]->type.isArray())
          hasMoved |= SumPromoter(inst, position, uses).run(before, rewriter.after(before), interior);
      return true;
    });
    if (!hasMoved) break;
    changed = true;
    simplifyFunction(function, effects);
    if (separateAdditions(function)) removeDeadCode(function, effects);
  }
  return changed;
}

} // namespace talus
