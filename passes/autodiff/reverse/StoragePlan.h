// What one reverse derivative keeps of its forward sweep, and how. The sweep only fills this in, and writes its code
// with stand-ins for the forward values. `applyPlan` then defines those, and `explainPlan` describes the plan.
#pragma once

#include "ir/Function.h"
#include "passes/analysis/Affine.h"

#include <deque>
#include <unordered_map>
#include <unordered_set>

namespace talus::autodiff {

/// How the reverse sweep gets a value of the forward one.
enum class Way : uint8_t {
  /// The reverse code follows in the same block, or is passed the value.
  AtHand,
  /// Its instruction runs again.
  Recomputed,
  /// It is a counter, and follows from the loop's index.
  Counted,
  Stored,
  /// It is an array that changes in place, and the reverse sweep takes the changes back.
  Undone,
};

struct Need {
  Way way;
  Value* forward;
  /// What the reverse code uses in its place.
  Value* restored;
  /// How many instructions of the scope's reverse code come before its first use.
  size_t position = 0;
  /// As the reverse code sees them: the free values of a recomputed instruction, or a counter's start and step.
  Values inputs;
  /// Whether a counter adds or subtracts its step.
  Op counting = Op::Add;
};

/// How the stored values of one forward block travel to its reverse code.
enum class Travel : uint8_t {
  /// They need not: the reverse code goes into the same block.
  Direct,
  /// In one record on the tape, whose address the forward function returns.
  Split,
  /// As further results of the `if`, which the scope around that stores in turn.
  Arm,
  /// In record i - begin of an allocation that is made before the `for`.
  Counted,
  /// In a record for each pass of the `while`, which also holds the address of the one before.
  Linked,
};

/// One block of the forward sweep, with its reverse code.
struct Scope {
  Travel travel;
  Block* forward;
  Block* reverse;
  /// The `if` or loop that holds `forward`; null for the function's body.
  Inst* owner = nullptr;
  std::vector<Scope*> children;
  /// How many instructions of the reverse code around it come before this one's.
  size_t position = 0;
  std::vector<Need> needs;

  /// If split or linked: the address of the record, in the reverse code.
  Value* record = nullptr;
  /// If counted: the index of the reverse loop, and its first value.
  Value* index = nullptr;
  Value* begin = nullptr;
  /// If linked: the position at which the forward loop carries its newest record.
  size_t link = 0;
  /// Whether the block must leave the tape as it found it.
  bool freesTape = false;
  /// Whether it calls a VJP, which leaves that function's values on the tape.
  bool callsVjp = false;

  /// Code to put before, and after, a forward instruction. What comes after null starts the block.
  std::unordered_map<const Inst*, Block*> before;
  std::unordered_map<const Inst*, Block*> after;
  /// Forward instructions that have moved into the reverse code.
  std::unordered_set<const Inst*> delayed;
};

/// What the sweep does with a loop or a call, other than to store what its reverse needs.
enum class Treatment : uint8_t {
  /// Each pass of the loop runs forward and backward at once.
  Fused,
  /// The loop runs as it is, and then each pass again, forward and backward at once.
  PassesRunAgain,
  /// The loop keeps a few states, and runs again between them.
  Checkpointed,
  /// The reverse of the loop does not run where its adjoints are zero.
  SkippedAtZero,
  /// The callee runs again from its arguments.
  RunAgain,
  /// The shares of a `parallel_map` run again.
  SharesRunAgain,
};

struct Treated {
  Treatment treatment;
  const Inst* inst;
};

struct StoragePlan {
  /// The function's body comes first.
  std::deque<Scope> scopes;
  std::vector<Treated> treated;
};

/// Defines every stand-in, and puts into the forward code its stores, its additions and any direct reverse code.
/// `layoutCount` numbers the layouts of the module's records.
void applyPlan(StoragePlan& plan, Function& function, int64_t& layoutCount);

} // namespace talus::autodiff
