// Cuts very long blocks into functions, since LLVM's time grows faster than a function does.
//
//   %x = …                           %frame = array_allocate 1
//   thousands of instructions   =>   %frame1 = apply @f.piece, %frame         sets %frame[0] to %x
//   … = add %x, …                    %frame2 = apply @f.piece.1, %frame1      reads it
//
// The scalars that pass between the pieces of a long block go through one array of each type, a frame. As results
// and arguments, thousands of them would be alive at once, and register allocation would be as slow as before.
#include "ir/Cloner.h"
#include "ir/Scalars.h"
#include "ir/Views.h"
#include "passes/opt/FunctionFacts.h"
#include "passes/opt/OptimizerPasses.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace talus {
namespace {

// In instructions.
constexpr size_t longestBlock = 3000;
/// The calls of pieces cost there in each pass.
constexpr size_t longestInLoop = 8000;
constexpr size_t pieceSize = 400;

using Piece = std::span<Inst* const>;

/// Whether each piece that uses the value computes it anew, which is cheaper than passing it.
bool isRemade(const Value* value) {
  constexpr Op remade[] = {Op::Constant, Op::Default, Op::FunctionRef, Op::GlobalGet};
  return value->def && std::ranges::count(remade, value->def->op) != 0;
}

bool fitsFrame(Type type) { return isScalar(scalarOf(type)); }

/// Cuts only where no aggregate is alive, since one cannot cross a call. The last piece is the terminator.
std::vector<Piece> divide(Piece insts, const std::vector<size_t>& sizes) {
  std::unordered_map<const Value*, size_t> lastUses;
  for (size_t i = 0; i < insts.size(); ++i)
    walk(*insts[i], [&](const Inst& inst) {
      for (const Value* operand : inst.operands)
        if (operand->type.isAggregate()) lastUses[operand] = i;
    });
  std::vector<Piece> pieces;
  size_t earliestEnd = 0;
  for (size_t start = 0, size = 0, i = 0; i + 1 < insts.size(); ++i) {
    size += sizes[i];
    if (insts[i]->op == Op::Aggregate) earliestEnd = std::max(earliestEnd, lastUses[insts[i]->result()]);
    bool isBeforeTerminator = i + 2 == insts.size();
    if (!isBeforeTerminator && (size < pieceSize || i < earliestEnd)) continue;
    pieces.push_back(insts.subspan(start, i + 1 - start));
    start = i + 1;
    size = 0;
  }
  pieces.push_back(insts.last(1));
  return pieces;
}

class BlockCutter {
public:
  BlockCutter(Module& module, Function& function, Block& block)
      : module(module), function(function), caller(function, block) {}

  void run(const std::vector<size_t>& sizes) {
    std::vector<Inst*> insts = std::exchange(caller.block->insts, {});
    std::vector<Piece> pieces = divide(insts, sizes);
    for (size_t number = 0; number < pieces.size(); ++number) noteValues(pieces[number], number);
    for (Frame& frame : frames)
      frame.array = caller.value(op::ArrayAllocate{caller.integer(frame.size)}, Type::array(frame.element));
    for (size_t number = 0; number + 1 < pieces.size(); ++number) callPiece(pieces[number], number);
    for (Value*& operand : insts.back()->operands) operand = inCaller(operand);
    caller.insert(*insts.back());
  }

private:
  /// A value that the block defines outside its regions.
  struct Local {
    size_t definingPiece = 0;
    size_t lastPiece = 0;
    /// Its place in the frame of its type, if it is a scalar that a later piece uses.
    std::optional<int64_t> slot;
    /// What stands for it in the caller, if it leaves its piece as a result.
    Value* result = nullptr;
  };
  struct Frame {
    Type element;
    int64_t size = 0;
    Value* array = nullptr;
  };
  /// A piece's function while it is being filled.
  struct Callee {
    Builder builder;
    size_t number;
    /// The current version of each frame.
    Values frames;
    Values arguments;
    std::unordered_set<const Value*> available;
    std::unordered_map<const Value*, size_t> parameters;
  };

  size_t frameFor(Type type) {
    auto index = static_cast<size_t>(std::ranges::find(frames, type, &Frame::element) - frames.begin());
    if (index == frames.size()) frames.push_back({type});
    return index;
  }

  void noteValues(Piece piece, size_t number) {
    for (const Inst* outer : piece) {
      walk(*outer, [&](const Inst& inst) {
        for (const Value* operand : inst.operands) noteUse(operand, number);
      });
      for (const Value* result : outer->results) locals[result] = {number, number};
    }
  }

  void noteUse(const Value* value, size_t number) {
    auto found = locals.find(value);
    if (found == locals.end() || isRemade(value)) return;
    Local& local = found->second;
    local.lastPiece = number;
    if (local.definingPiece != number && !local.slot && fitsFrame(value->type))
      local.slot = frames[frameFor(value->type)].size++;
  }

  const Local* localFor(const Value* value) const {
    auto found = locals.find(value);
    return found == locals.end() ? nullptr : &found->second;
  }

  static Value* remake(Builder& builder, const Value* value) {
    return builder.value(value->def->withOperands({}), value->type);
  }

  Value* inCaller(Value* value) {
    const Local* local = localFor(value);
    if (!local) return value;
    if (isRemade(value)) return remake(caller, value);
    if (!local->slot) return local->result;
    return caller.elementAt(frames[frameFor(value->type)].array, caller.integer(*local->slot));
  }

  static Value* addParameter(Callee& callee, Value* argument, bool isOwned) {
    Function& piece = *callee.builder.function;
    piece.parameters.push_back({argument->type, isOwned});
    callee.arguments.push_back(argument);
    return piece.addArgument(piece.entry(), argument->type);
  }

  /// Brings a value from outside the piece in, just before its first use.
  void provide(Callee& callee, Value* value, bool isConsumed) {
    const Local* local = localFor(value);
    Builder& builder = callee.builder;
    if (callee.available.insert(value).second) {
      if (isRemade(value)) {
        cloner.map(value, remake(builder, value));
      } else if (local && local->slot) {
        cloner.map(value, builder.elementAt(callee.frames[frameFor(value->type)], builder.integer(*local->slot)));
      } else {
        callee.parameters[value] = callee.arguments.size();
        cloner.map(value, addParameter(callee, inCaller(value), false));
      }
    }
    if (isConsumed && !value->type.isTrivial() && callee.parameters.contains(value))
      builder.function->parameters[callee.parameters[value]].owned = true;
  }

  /// Adds to `leaving` the results that a later piece needs, and that fit no frame.
  void copyInst(Callee& callee, const Inst& outer, Values& leaving) {
    Builder& builder = callee.builder;
    builder.location = outer.location;
    walk(outer, [&](const Inst& inst) {
      for (size_t i = 0; i < inst.operands.size(); ++i) provide(callee, inst.operands[i], consumesOperand(inst, i));
      callee.available.insert(inst.results.begin(), inst.results.end());
      for (const Region& region : inst.regions)
        callee.available.insert(region.front()->arguments.begin(), region.front()->arguments.end());
    });
    cloner.clone(builder, outer);
    for (Value* result : outer.results) {
      const Local& local = locals[result];
      if (local.slot) {
        Value*& frame = callee.frames[frameFor(result->type)];
        frame = builder.withElement(frame, builder.integer(*local.slot), cloner.mapped(result), Initializes);
      } else if (local.lastPiece != callee.number) {
        leaving.push_back(result);
      }
    }
  }

  void callPiece(Piece insts, size_t number) {
    Function& piece = *module.createFunction(
        {.name = function.name + ".piece", .home = function.home, .location = function.location, .neverInline = true});
    Callee callee{Builder(piece, piece.createEntry()), number};
    for (const Frame& frame : frames) callee.frames.push_back(addParameter(callee, frame.array, true));
    Values leaving;
    for (const Inst* inst : insts)
      if (inst->op != Op::Constant) copyInst(callee, *inst, leaving);
    Values returned = callee.frames;
    append(returned, cloner.mapped(leaving));
    piece.results = typesOf(returned);
    callee.builder.returnValues(returned);

    Values results = caller.call(piece, callee.arguments);
    for (size_t i = 0; i < frames.size(); ++i) frames[i].array = results[i];
    for (size_t i = 0; i < leaving.size(); ++i) locals[leaving[i]].result = results[frames.size() + i];
  }

  Module& module;
  Function& function;
  Builder caller;
  Cloner cloner;
  std::unordered_map<const Value*, Local> locals;
  std::vector<Frame> frames;
};

/// Cuts the innermost long blocks first. Gives the size that the block is left with.
size_t cutLongBlocks(Module& module, Function& function, Block& block, bool isInLoop = false) {
  std::vector<size_t> sizes;
  size_t total = 0;
  for (const Inst* inst : block.insts) {
    size_t size = inst->operands.empty() ? 0 : 1;
    for (const Region& region : inst->regions)
      size += cutLongBlocks(module, function, *region.front(), isInLoop || isLoop(*inst));
    total += sizes.emplace_back(size);
  }
  if (total <= (isInLoop ? longestInLoop : longestBlock)) return total;
  BlockCutter(module, function, block).run(sizes);
  return block.insts.size();
}

} // namespace

bool outlineLongBlocks(Module& module, PassContext&) {
  size_t functionCount = module.functions().size();
  for (Function* function : structuredFunctions(module)) cutLongBlocks(module, *function, function->entry());
  return module.functions().size() != functionCount;
}

} // namespace talus
