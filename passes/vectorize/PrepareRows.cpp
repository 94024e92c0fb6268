// Rows that belong to one pass, such as a point among many. In lanes each of their elements takes a gather, and a loop
// over them takes a mask.
#include "ir/edit/Uses.h"
#include "passes/analysis/Polynomial.h"
#include "passes/opt/Loops.h"
#include "passes/vectorize/Preparation.h"

#include <unordered_set>
#include <utility>

namespace talus::vectorize {
namespace {

/// The values that are computed from the loop's index. It is only a guide, since it does not follow inner loops round.
std::unordered_set<const Value*> followIndex(const Inst& loop) {
  std::unordered_set<const Value*> found{Loop(loop).index};
  walk(loop.body(), [&](const Inst& inst) {
    if (std::ranges::any_of(inst.operands, [&](const Value* operand) { return found.contains(operand); }))
      found.insert(inst.results.begin(), inst.results.end());
  });
  return found;
}

void shareCountsIn(const Block& block, const std::unordered_set<const Value*>& own) {
  for (size_t i = 0; i < block.insts.size(); ++i) {
    for (const Region& region : block.insts[i]->regions) shareCountsIn(*region.front(), own);
    auto check = block.insts[i]->match<op::AnyCheck>();
    auto equality = check ? check->condition->match<op::Equal>() : std::nullopt;
    if (!equality || !equality->left->type.is(TypeKind::Int)) continue;
    auto [varying, shared] = static_cast<op::Binary>(*equality);
    if (own.contains(shared)) std::swap(varying, shared);
    if (!own.contains(varying) || own.contains(shared)) continue;
    Block rest{.insts = {block.insts.begin() + static_cast<ptrdiff_t>(i) + 1, block.insts.end()}};
    replaceUses(rest, varying, shared);
  }
}

///   for j in 0..<k {                            row = (0..<d).map { points[i * d + $0] }
///     for a in 0..<d { … points[i * d + a] }  =>  for j in 0..<k { for a in 0..<d { … row[a] } }
///   }
class RowStager {
public:
  RowStager(Function& function, const Inst& loop) : function(function), own(followIndex(loop)) { outer.enter(loop); }

  void visit(Block& block) {
    size_t known = staged.size();
    Builder builder(function, block);
    for (Inst* inst : std::exchange(block.insts, {})) {
      builder.location = inst->location;
      if (isLoop(*inst)) {
        middle.enter(*inst);
        findInnerLoops(builder, inst->body(), true);
      }
      if (inst->op == Op::If)
        for (Block* arm : Choice(*inst).arms) visit(*arm);
      builder.insert(*inst);
    }
    staged.resize(known);
  }

private:
  struct Staged {
    Value* array;
    Polynomial start;
    Value* begin;
    Value* end;
    Value* row;
  };

  /// Only one that surely runs may have a row copied, since the copy must not cost more than it does.
  void findInnerLoops(Builder& before, const Block& block, bool surelyRuns) {
    for (const Inst* inst : block.insts) {
      if (inst->op == Op::If) {
        Value* condition = Choice(*inst).condition;
        auto guard = condition->match<op::Less>();
        findInnerLoops(before, inst->body(0),
                       surelyRuns && guard && guard->left->type.is(TypeKind::Int) && middle.isInvariant(condition));
      }
      if (inst->op != Op::For || !outer.areInvariant(ValueSpan(inst->operands).first(2))) continue;
      for (Inst* read : std::vector(inst->body().insts))
        if (read->op == Op::Extract) stage(before, *inst, *read, surelyRuns);
    }
  }

  void stage(Builder& before, const Inst& inner, Inst& read, bool mayCopy) {
    Access access(read);
    Loop loop(inner);
    Value* source = access.base;
    while (source->definedBy(Op::Extract)) source = Access(*source->def).base;
    if (access.path.size() != 1 || !read.result()->type.isFloat() || !outer.isInvariant(source) ||
        !middle.isInvariant(access.base))
      return;
    if (!own.contains(access.base) && !own.contains(access.subscripts.front())) return;
    Polynomial start = Polynomial::of(access.subscripts.front()) - Polynomial(1, {loop.index});
    Staged wanted{access.base, start, loop.begin, loop.end, nullptr};
    auto isOutside = [&](const auto& term) { return middle.areInvariant(term.first); };
    if (!std::ranges::all_of(start.terms(), isOutside)) return;

    auto known = std::ranges::find_if(staged, [&](const Staged& other) {
      return other.array == wanted.array && other.start == wanted.start && other.begin == wanted.begin &&
             other.end == wanted.end;
    });
    if (known == staged.end()) {
      if (!mayCopy) return;
      wanted.row = copy(before, wanted, loop);
      known = staged.insert(known, wanted);
    }
    Value* place = before.atStartOf(loop.body).subtract(loop.index, loop.begin);
    read.become(op::Extract{known->row, {indexStep}, {place}});
  }

  /// It leaves out what is out of range, since the inner loop stops before it would read that.
  static Value* copy(Builder& builder, const Staged& row, const Loop& loop) {
    Value* zero = builder.integer(0);
    Value* count = builder.count(row.array);
    Value* length = builder.math(MathFunction::Min, {tripCount(builder, loop), count});
    Value* start = builder.add(row.start.emit(builder), row.begin);
    auto copyElement = [&](Builder& body, Value* place, const Values& carried) {
      Value* index = body.add(start, place);
      Value* isInside =
          body.binary(Op::And, body.compare(Op::LessEqual, zero, index), body.compare(Op::Less, index, count));
      Values element = body.ifThenElse(
          isInside, [&](Builder& arm) { return Values{arm.elementAt(row.array, index)}; },
          [&](Builder& arm) { return Values{arm.defaultOf(row.array->type.element())}; });
      return Values{body.withElement(carried.front(), place, element.front(), Initializes)};
    };
    return builder.forLoop(zero, length, Values{builder.allocate(row.array->type, length)}, copyElement).front();
  }

  Function& function;
  std::unordered_set<const Value*> own;
  LoopInterior outer;
  LoopInterior middle;
  std::vector<Staged> staged;
};

} // namespace

void shareCounts(const Inst& loop) { shareCountsIn(loop.body(), followIndex(loop)); }

void stageRows(Function& function, const Inst& loop) { RowStager(function, loop).visit(loop.body()); }

} // namespace talus::vectorize
