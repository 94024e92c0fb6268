// An array that is made and dropped in each iteration, always with the same count, is made once and carried instead.
#include "passes/opt/Loops.h"
#include "passes/opt/OptimizerPasses.h"

#include <unordered_map>

namespace talus {
namespace {

/// Groups the versions of each new array in a loop's body, which share one buffer if every update is in place.
class Buffers {
public:
  explicit Buffers(const Block& body) {
    trace(body, true);
    for (const Value* yielded : body.terminator().operands) lose(yielded);
  }

  /// The last version in the body's own block; or null if the buffer may leave the body or change its count.
  Value* lastVersion(const Value* array) const {
    const Buffer* buffer = bufferOf(array);
    return buffer && !buffer->isLost ? buffer->last : nullptr;
  }

private:
  struct Buffer {
    Value* last;
    bool isLost = false;
  };

  Buffer* bufferOf(const Value* version) const {
    auto found = versions.find(version);
    return found == versions.end() ? nullptr : found->second;
  }

  void lose(const Value* version) {
    if (Buffer* buffer = bufferOf(version)) buffer->isLost = true;
  }

  void passOn(const Value* version, Value* next, bool isInBody) {
    Buffer* buffer = bufferOf(version);
    if (!buffer) return;
    versions[next] = buffer;
    if (isInBody) buffer->last = next;
  }

  /// Two values that flow to one result must share a buffer.
  void meet(const Value* one, const Value* other, Value* result, bool isInBody) {
    if (bufferOf(one) == bufferOf(other)) return passOn(one, result, isInBody);
    lose(one);
    lose(other);
  }

  void trace(const Block& block, bool isInBody) {
    for (const Inst* inst : block.insts) {
      if (inst->op == Op::If) {
        for (size_t arm : {0, 1}) trace(inst->body(arm), false);
        for (Value* result : inst->results)
          meet(inst->body(0).terminator().operands[result->index], inst->body(1).terminator().operands[result->index],
               result, isInBody);
      } else if (isLoop(*inst)) {
        Loop loop(*inst);
        for (size_t i = 0; i < loop.carried.size(); ++i) passOn(loop.initial[i], loop.carried[i], false);
        trace(loop.body, false);
        for (Value* result : inst->results)
          meet(loop.carried[result->index], loop.next[result->index], result, isInBody);
      } else if (inst->op != Op::Yield) {
        tracePlain(*inst, isInBody);
      }
    }
  }

  void tracePlain(const Inst& inst, bool isInBody) {
    bool changesInPlace = inst.op == Op::Update || inst.op == Op::MatrixProduct;
    if (changesInPlace) passOn(inst.operands[0], inst.result(), isInBody);
    for (size_t i = changesInPlace ? 1 : 0; i < inst.operands.size(); ++i)
      if (consumesOperand(inst, i)) lose(inst.operands[i]);
    if (isInBody && (inst.op == Op::ArrayAllocate || inst.op == Op::ArrayRepeat))
      versions[inst.result()] = &buffers.emplace_back(Buffer{inst.result()});
  }

  std::deque<Buffer> buffers;
  std::unordered_map<const Value*, Buffer*> versions;
};

/// The count, or 0 where the allocation would not have happened. It is pure, so it can leave an outer loop too.
Value* safeCount(Builder& before, const Inst& loop, Value* count) {
  Value* zero = before.integer(0);
  Value* runs = before.compare(Op::Less, loop.operands[0], loop.operands[1]);
  return before.select(runs, greaterOf(before, zero, count), zero);
}

Value* refill(Builder& builder, Value* array, const Inst& repeat) {
  return builder.forLoop(builder.integer(0), repeat.operands[1], {&array, 1},
                         [&](Builder& body, Value* index, Values carried) {
                           return Values{body.withElement(carried[0], index, repeat.operands[0])};
                         })[0];
}

bool reuseIn(Builder& before, Inst& loop, LoopInterior& interior, Rewriter& rewriter) {
  interior.enter(loop);
  Buffers buffers(loop.body());
  Builder inside = before.in(loop.body());
  std::vector<Inst*> insts = loop.body().insts;
  Inst* yield = insts.back();
  loop.body().insts.clear();
  bool changed = false;
  for (Inst* inst : insts) {
    bool isNew = inst->op == Op::ArrayAllocate || inst->op == Op::ArrayRepeat;
    Value* last = isNew ? buffers.lastVersion(inst->result()) : nullptr;
    if (!last || !last->type.element().isTrivial() || last->type.element().isAggregate() ||
        !interior.isInvariant(inst->operands.back())) {
      loop.body().insts.push_back(inst);
      continue;
    }
    before.location = inside.location = inst->location;
    Value* count = safeCount(before, loop, inst->operands.back());
    loop.operands.push_back(before.value(Op::ArrayAllocate, {count}, last->type));
    Value* carried = before.function->addArgument(loop.body(), last->type);
    before.function->addResult(loop, last->type);
    yield->operands.push_back(last);
    rewriter.replace(inst->result(), inst->op == Op::ArrayRepeat ? refill(inside, carried, *inst) : carried);
    changed = true;
  }
  return changed;
}

} // namespace

bool reuseArrays(Function& function, EffectAnalysis& effects) {
  // Each round takes the arrays out of one more level of loops.
  constexpr unsigned mostLevels = 3;
  unsigned level = 0;
  for (; level < mostLevels; ++level) {
    bool changed = false;
    LoopInterior interior;
    Rewriter rewriter(function);
    rewriter.run([&](Builder& builder, Inst& inst) {
      if (inst.op == Op::For) changed |= reuseIn(builder, inst, interior, rewriter);
      return true;
    });
    if (!changed) break;
    rewriter.applyReplacements();
    hoistInvariants(function, effects);
  }
  return level > 0;
}

} // namespace talus
