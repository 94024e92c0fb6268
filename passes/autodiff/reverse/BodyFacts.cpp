#include "passes/autodiff/reverse/BodyFacts.h"

#include "ir/Views.h"

#include <algorithm>
#include <map>
#include <optional>

namespace talus::autodiff {

namespace {

/// Each addition to a view has code for all the choices that lead to it. So past this many guards, a chosen array gets
/// an adjoint of its own.
constexpr size_t mostGuards = 256;

class PlaceFinder {
public:
  PlaceFinder(const BodyFacts& facts, Value* array) : facts(facts) { visit({array}, std::nullopt); }

  Places places;
  /// For each choice and each root, by the steps that lead from there to the view.
  std::map<std::tuple<Value*, Indices, Values>, std::shared_ptr<Guard>> guards;

private:
  void visit(Place place, std::optional<Guard::Way> way) {
    while (facts.isView(place.root) && place.root->definedBy(Op::Extract)) {
      auto extract = place.root->def->as<op::Extract>();
      place.path.insert(place.path.begin(), extract.path.begin(), extract.path.end());
      place = {extract.base, place.path, joined(extract.subscripts, place.subscripts)};
    }
    if (way) {
      if (place.root->definedBy(Op::Default)) return;
      std::shared_ptr<Guard>& guard = guards[{place.root, place.path, place.subscripts}];
      if (guard) return guard->ways.push_back(*way);
      place.guard = guard = std::make_shared<Guard>(Guard{{*way}});
    }
    if (!facts.isView(place.root)) return places.push_back(std::move(place));
    Choice choice(*place.root->def);
    for (size_t arm : {0, 1})
      visit({choice.yielded(arm, place.root), place.path, place.subscripts},
            Guard::Way{place.guard, choice.condition, arm == 0});
  }

  const BodyFacts& facts;
};

} // namespace

BodyFacts::BodyFacts(Function& function, bool returnConsumes)
    : function(function), returnConsumes(returnConsumes), ownership(function) {
  scan(function.entry(), 0);
}

void BodyFacts::scan(Block& block, unsigned depth) {
  for (Value* argument : block.arguments) facts[argument] = {&block, depth};
  for (const Inst* inst : block.insts) {
    for (size_t i = 0; i < inst->operands.size(); ++i)
      if (inst->operands[i]->type.isArray()) noteUse(*inst, i, depth);
    if (auto math = inst->match<op::Math>()) {
      if (math->function == MathFunction::Sin) facts[math->arguments.front()].sine = inst;
      if (math->function == MathFunction::Cos) facts[math->arguments.front()].cosine = inst;
    }
    for (const Region& region : inst->regions) scan(*region.front(), depth + isLoop(*inst));
    for (Value* result : inst->results) facts[result] = {&block, depth};
    if (inst->results.size() == 1 && inst->result()->type.isArray() && ownership.isBorrowed(inst->result()))
      noteView(*inst);
  }
}

void BodyFacts::noteView(const Inst& inst) {
  if (inst.op != Op::Extract && !isChooser(inst)) return;
  // An adjoint cannot be left inside an arm, so what a chooser picks there must be a view too.
  bool isWhole = true;
  walk(inst, [&](const Inst& inner) {
    if (&inner != &inst && (inner.op == Op::Extract || inner.op == Op::If)) isWhole &= isView(inner.result());
  });
  facts[inst.result()].isView = isWhole;
  if (isWhole && inst.op == Op::If && PlaceFinder(*this, inst.result()).guards.size() > mostGuards)
    facts[inst.result()].isView = false;
}

void BodyFacts::noteUse(const Inst& inst, size_t operand, unsigned depth) {
  // A rule's closure becomes a direct call, which only borrows the captures.
  bool consumes = moves(inst, operand) && inst.op != Op::Closure && (inst.op != Op::Return || returnConsumes);
  for (Value* array = inst.operands[operand]; array; array = lender(array)) {
    Facts& known = facts[array];
    if (inst.op == Op::Extract) known.readDepth = std::max(known.readDepth, depth);
    known.isMoved |= consumes;
    // To consume an extracted part copies it, and leaves the outer array as it is.
    consumes &= !array->definedBy(Op::Extract);
  }
}

const Inst* BodyFacts::partnerOf(const Inst& inst) const {
  auto math = inst.match<op::Math>();
  if (!math) return nullptr;
  Facts operand = facts.lookup(math->arguments.front());
  const Inst* partner = &inst == operand.sine ? operand.cosine : &inst == operand.cosine ? operand.sine : nullptr;
  return partner && homeOf(partner->result()) == homeOf(inst.result()) ? partner : nullptr;
}

Value* BodyFacts::lender(const Value* array) {
  if (auto extract = array->match<op::Extract>()) return extract->base;
  if (auto alias = array->match<op::WithoutDerivative>()) return alias->operand;
  auto rule = array->match<op::WithRule>();
  return rule ? rule->values[array->index] : nullptr;
}

bool BodyFacts::isBorrowed(const Value* array) const {
  if (array->def) return lender(array) || array->def->op == Op::GlobalGet;
  return homeOf(array) == &function.entry() && !function.parameters[array->index].owned;
}

bool BodyFacts::isStable(const Value* array) const {
  while (const Value* outer = lender(array)) array = outer;
  if (!isView(array)) return isBorrowed(array) || !facts.lookup(array).isMoved;
  return std::ranges::all_of(placesOf(array->def->result()), [&](const Place& place) { return isStable(place.root); });
}

Places BodyFacts::placesOf(Value* array) const { return PlaceFinder(*this, array).places; }

Recipe BodyFacts::recipeOf(Value* value) const {
  return {{&value, 1}, [&](const Value* made) {
            if (made->type.isArray())
              return isView(made) || (made->definedBy(Op::WithoutDerivative) && !facts.lookup(made).isMoved);
            return made->type.is(TypeKind::Function) && (made->definedBy(Op::Closure) || made->definedBy(Op::Select));
          }};
}

} // namespace talus::autodiff
