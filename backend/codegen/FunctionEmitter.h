// Emits the body of one TIL function.
#pragma once

#include "backend/codegen/Analyses.h"
#include "backend/codegen/CodeBuilder.h"
#include "ir/Views.h"
#include "passes/analysis/LaneRuns.h"

namespace talus::codegen {

class DebugInfo;
class LaneMask;
class LanePlaces;

class FunctionEmitter {
public:
  /// `debugInfo` may be null.
  FunctionEmitter(Unit& unit, const Function& source, DebugInfo* debugInfo);
  void emit();

private:
  // Values and control flow (FunctionEmitter.cpp)
  const Parts& partsOf(const Value* value);
  llvm::Value* scalar(const Value* value) { return partsOf(value).front(); }
  Parts partsOf(ValueSpan list);
  std::vector<TypedParts> typed(ValueSpan list);
  void define(const Value* value, Parts parts);
  void define(ValueSpan list, PartsRef parts);
  void locate(Location location);
  /// Gives the parts of the terminator's operands.
  Parts emitBlock(const Block& block);
  void emitInst(const Inst& inst);
  void emitCheckingNan(const Inst& inst);
  Parts constant(Literal literal, Type type);
  void emitSelect(const Inst& inst);
  void addToMuteCount(int64_t change);
  void emitCheck(op::AnyCheck check);
  void emitCheckIndex(op::CheckIndex check);
  void emitIf(const Inst& inst);
  void emitLoop(const Inst& inst);
  CodeBuilder::Callee calleeOf(const Value* value);
  void emitClosure(const Inst& inst);
  void emitApply(const Inst& inst);
  void emitParallelMap(const Inst& inst);
  void emitWitnessFunction(const Inst& inst);

  // Arrays, globals and the tape (Storage.cpp)
  /// The place of an `extract`, `take` or `update`: in memory, or else among the parts of the base.
  struct Place {
    Type type;
    llvm::Value* address = nullptr;
    size_t firstPart = 0;
  };
  Place placeOf(const Value* base, op::Path path, PartsRef subscripts);
  void emitAccess(const Inst& inst);
  void emitArrayLiteral(const Inst& inst);
  void emitArrayRepeat(const Inst& inst);
  void emitArrayAllocate(const Inst& inst);
  void emitArrayAppend(const Inst& inst);
  void emitArrayDropLast(const Inst& inst);
  void emitMatrixProduct(const Inst& inst);
  void emitGlobalGet(const Inst& inst);
  void emitGlobalSet(op::GlobalSet set);
  void emitTapeAllocate(const Inst& inst);
  llvm::Value* allocateRecords(Type record, llvm::Value* count);
  void emitTapeAccess(const Inst& inst);
  Aliasing aliasingOfTape(int64_t layout);
  void clear(Type element, llvm::Value* data, llvm::Value* count);

  // The same for each lane (LaneStorage.cpp)
  llvm::Value* laneOf(const Value* value, unsigned lane, const LaneMask& mask);
  LaneRun runOf(const Inst& inst) const;
  LanePlaces placesOf(const Value* base, op::Path path, ValueSpan subscripts, const Value* mask);
  void emitLaneRead(const Inst& inst);
  void emitLaneWrite(const Inst& inst);
  void emitLaneTapeAllocate(const Inst& inst);
  void emitLaneTapeAccess(const Inst& inst);

  /// Tells LLVM, for one run of a loop, that each array which it changes overlaps no other.
  struct LoopScopes {
    ArrayFamilies families;
    std::vector<llvm::Metadata*> scopes;
    /// Null in a `while`.
    const Value* index = nullptr;
  };
  void beginScopes(const Inst& loop);
  Aliasing aliasingOf(const Value* array);

  Unit& unit;
  const Function& source;
  DebugInfo* debugInfo;
  CodeBuilder code;
  std::vector<Parts> values;
  std::vector<LoopScopes> loops;
  std::unordered_map<const Inst*, LaneRun> laneRuns;
  /// For `Int`s that were read into lanes: each lane, read as a scalar too.
  llvm::DenseMap<std::pair<const Value*, const llvm::Value*>, Parts> laneScalars;
};

} // namespace talus::codegen
