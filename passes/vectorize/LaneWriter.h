// Writes the parallel phases of a loop for one group of iterations, with an iteration in each lane.
//
// Control flow becomes masks: both arms of a branch run, each for its own lanes, and an inner loop runs until its last
// lane is done. Code under a mask runs only if some lane is in it, so what is the same in all lanes stays scalar there.
#pragma once

#include "passes/vectorize/Variance.h"

#include <functional>
#include <map>
#include <unordered_set>

namespace talus::vectorize {

class LaneWriter {
public:
  /// `uses` are those of the loop's body.
  LaneWriter(const Variance& variance, const Uses& uses, unsigned width)
      : variance(variance), uses(uses), width(width) {}

  /// If set, it adds code that finds the fault which scalar code would have met first, and stops there.
  std::function<void(Builder&)> findFirstFault;
  /// The lanes that run, and those of them whose changes to shared arrays count. Null stands for all.
  Value* mask = nullptr;
  Value* committed = nullptr;
  /// A mask that is true in all lanes.
  Value* everyLane = nullptr;
  /// The loops that it has written whose passes only change the mask of a loop inside them.
  std::vector<const Inst*> maskLoops;

  void write(Builder& builder, const Block& block);

  /// Sets what stands for a value of the loop.
  void define(const Value* original, Value* written) { copies[original] = written; }
  /// What stands for it: lanes if it varies, and else one value for all.
  Value* written(Value* original) const;
  /// Likewise, but with lanes in any case.
  Value* wide(Builder& builder, Value* original);
  /// As scalar code would have it in one iteration.
  Value* inLane(Builder& builder, Value* original, Value* lane);

  Value* splat(Builder& builder, Value* scalar) const;
  Value* laneIndices(Builder& builder) const;

private:
  // LaneWriter.cpp
  void write(Builder& builder, const Inst& inst);
  void writeUniform(Builder& builder, const Inst& inst);
  void writeArithmetic(Builder& builder, const Inst& inst);
  void writeTapeAllocate(Builder& builder, const Inst& inst);
  void writeTapeAccess(Builder& builder, const Inst& inst);
  /// `inst` is a check, or a branch that only stops.
  void stopIf(Builder& builder, Value* fails, const Inst& inst);
  Type wideTypeOf(const Value* value) const;
  Type typeOf(const Value* value) const { return variance.varies(value) ? wideTypeOf(value) : value->type; }
  Values written(ValueSpan originals) const;
  Value* maskOperand() const { return mask ? mask : everyLane; }
  Value* masked(Builder& builder, Value* condition) const;
  Value* unlessMasked(Builder& builder, Value* lanes, Value* otherwise) const;
  Value* extremeOf(Builder& builder, MathFunction function, Value* lanes) const;
  [[noreturn]] static void refuse(std::string_view what, const Inst& inst);

  // WriteArrays.cpp
  /// A row that each lane picks for itself. It is never copied: what reads it goes back to the whole array.
  struct Row {
    /// In the loop as it was.
    Value* array = nullptr;
    Indices path;
    Values subscripts;
  };
  /// An array that a pass makes becomes one array of lanes, as long as the longest of theirs.
  struct Extent {
    /// How many masks stood around its making. Under further ones, a change must spare the other lanes.
    unsigned depth = 0;
    /// Each lane's own count, if they may differ.
    Value* counts = nullptr;
    bool isKnown = true;

    bool isEven() const { return isKnown && !counts; }
  };
  Row rowOf(const Inst& access) const;
  void writeExtract(Builder& builder, const Inst& inst);
  void writeCount(Builder& builder, const Inst& inst);
  void writeSharedUpdate(Builder& builder, const Inst& inst);
  void readReplaced(Builder& builder, const Inst& first);
  void writeLocalUpdate(Builder& builder, const Inst& inst);
  void writeNewArray(Builder& builder, const Inst& inst);
  void writeWholeArrays(Builder& builder, const Inst& inst);
  Value* setLeaves(Builder& builder, Value* array, Indices path, Value* element,
                   FunctionRef<Value*(Value* array, const Indices& path, Value* lanes)> set);
  Value* copyRow(Builder& builder, Value* original);
  Value* countsOf(Builder& builder, Value* original);
  Value* longestOf(Builder& builder, Value* counts) const;
  Value* blend(Builder& builder, Value* condition, Value* ifTrue, Value* ifFalse, const Inst& inst);
  bool isPartOfAddition(const Inst& inst) const;

  // WriteControl.cpp
  void writeIf(Builder& builder, const Inst& inst);
  void writeMaskedIf(Builder& builder, const Inst& inst);
  Values writeArm(Builder& builder, const Inst& inst, size_t arm, Value* lanes, const Values& unchanged);
  void writeLoop(Builder& builder, const Inst& inst);
  Values writeUnevenFor(Builder& builder, const Inst& inst, const Values& initial);
  Values writeUnevenWhile(Builder& builder, const Inst& inst, const Values& initial);
  Values writePass(Builder& builder, const Inst& inst, const Values& carried, Value* lanes);
  void underMask(Value* lanes, FunctionRef<void()> work);
  /// What stands for `original`, in the form that `destination` has.
  Value* fitted(Builder& builder, Value* original, const Value* destination);

  const Variance& variance;
  const Uses& uses;
  unsigned width;
  ValueTable<Value*> copies;
  /// For an array that is the same in all lanes: a version with lanes, which one arm of a branch has changed.
  ValueTable<Value*> widened;
  ValueTable<Row> rows;
  ValueTable<Extent> extents;
  /// Versions of shared arrays that have been changed, so that a row of one can no longer be read in place.
  std::unordered_set<const Value*> outdated;
  /// For an update of a shared array: what it replaces in each scalar that it sets, for the lanes that must keep that.
  std::map<std::pair<const Inst*, Indices>, Value*> replaced;
  /// For the index of an inner loop with shared steps: the step.
  ValueTable<Value*> steps;
  /// How many masks of branches and inner loops stand around the code.
  unsigned depth = 0;
  bool hasStoredUnevenArray = false;
};

} // namespace talus::vectorize
