#include "backend/codegen/ShardPlan.h"

#include "ir/DerivedNames.h"
#include "passes/analysis/CallGraph.h"
#include "passes/opt/FunctionFacts.h"
#include "support/Format.h"

#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <map>

namespace talus::codegen {
namespace {

// In instructions.
/// With the copies that it brings along. LLVM inlines nothing larger into several callers.
constexpr size_t largestCopy = 100;
/// LLVM inlines a private function at its only use, which TIL's inliner leaves undone once the caller is long.
constexpr size_t largestAtOnlyUse = 1200;
/// LLVM takes about ten times as long for so many as it takes to start on a shard.
constexpr size_t largestOptimizedShard = 1200;
constexpr size_t largestUnoptimizedShard = 12000;

struct Member {
  const Function* function;
  size_t size;
  uint64_t hash;
};

class Planner {
public:
  Planner(const Module& module, const std::unordered_set<const Function*>& unoptimized, bool optimize)
      : module(module), unoptimized(unoptimized), optimize(optimize) {}

  ShardPlan run() {
    size_t total = measure();
    shareWithHub();
    if (total <= limitFor(optimize)) copySizes.clear();
    std::unordered_set<const Function*> calledUnoptimized;
    for (const Function* function : unoptimized)
      calledUnoptimized.insert(callees[function].begin(), callees[function].end());

    // Programs ask for derivatives by kind, so each kind has shards of its own.
    std::map<std::pair<bool, std::string>, std::vector<Member>> kinds;
    for (auto [function, size] : sizes) {
      bool isNamed = function->linkage == Linkage::Public || plan.shared.contains(function);
      if (copySizes.contains(function) && !isNamed && !calledUnoptimized.contains(function)) continue;
      bool isOptimized = optimize && (total <= limitFor(true) || !unoptimized.contains(function));
      // A VJP and its reverse function change together, so only the last bit of their hashes differs.
      llvm::StringRef name = function->name;
      bool isReverse = name.consume_back(suffix::reverse);
      std::string kind = total <= limitFor(optimize) ? "" : derivativePath(name);
      kinds[{isOptimized, kind}].push_back({function, size, llvm::xxh3_64bits(name) << 1 | isReverse});
    }
    for (auto& [kind, members] : kinds) {
      std::ranges::sort(members, {}, &Member::hash);
      divide(members, format("{}.{}", kind.second, kind.first ? "" : "u"), kind.first, uint64_t{1} << 63);
    }
    // The largest start first, so that the threads end together.
    std::ranges::sort(plan.shards, std::greater(),
                      [](const ShardContents& shard) { return std::tie(shard.size, shard.name); });
    for (ShardContents& shard : plan.shards) addCopies(shard);
    return std::move(plan);
  }

private:
  static size_t limitFor(bool isOptimized) { return isOptimized ? largestOptimizedShard : largestUnoptimizedShard; }

  /// Gives the size of the whole module.
  size_t measure() {
    size_t total = 0;
    std::unordered_map<const Function*, size_t> userCounts;
    for (const Function* function : module.functions())
      for (const Function* callee : callees[function] = referencedFunctions(*function)) ++userCounts[callee];
    for (const Component& component : componentsBottomUp(module.functions()))
      for (const Function* function : component.members) {
        if (function->isDeclaration() || function->genericCount != 0) continue;
        size_t size = sizes[function] = sizeOf(function->entry());
        total += size;
        for (const Function* callee : callees[function])
          if (auto copy = copySizes.find(callee); copy != copySizes.end()) size += copy->second;
        bool mayInline = optimize && !component.isCycle && !function->neverInline && !unoptimized.contains(function);
        bool hasOneUser = function->linkage != Linkage::Public && userCounts[function] == 1;
        if (mayInline && size <= (hasOneUser ? largestAtOnlyUse : largestCopy)) copySizes[function] = size;
      }
    return total;
  }

  void shareWithHub() {
    plan.shared.insert(module.findFunction(module.initializerName()));
    for (const Witness& witness : module.witnesses)
      for (const std::string* symbol : {&witness.jvp, &witness.vjp, &witness.trace})
        plan.shared.insert(module.findFunction(*symbol));
  }

  /// Splits `members`, which are sorted by hash and agree above `bit`, until each part is small or one function.
  void divide(std::span<const Member> members, const std::string& name, bool isOptimized, uint64_t bit) {
    if (members.empty()) return;
    size_t size = 0;
    for (const Member& member : members) size += member.size;
    if (size > limitFor(isOptimized) && members.size() > 1 && bit != 0) {
      auto middle = std::ranges::partition_point(members, [&](const Member& member) { return !(member.hash & bit); });
      divide({members.begin(), middle}, name + "0", isOptimized, bit >> 1);
      return divide({middle, members.end()}, name + "1", isOptimized, bit >> 1);
    }
    ShardContents& shard = plan.shards.emplace_back(name, isOptimized, size);
    for (const Member& member : members) shard.functions.push_back(member.function);
  }

  void addCopies(ShardContents& shard) {
    std::unordered_set<const Function*> here(shard.functions.begin(), shard.functions.end());
    for (size_t next = 0; next < shard.functions.size(); ++next)
      for (const Function* callee : callees[shard.functions[next]]) {
        if (here.contains(callee)) continue;
        if (!shard.isOptimized || !copySizes.contains(callee)) {
          plan.shared.insert(callee);
          continue;
        }
        here.insert(callee);
        shard.copies.insert(shard.functions.emplace_back(callee));
      }
  }

  const Module& module;
  const std::unordered_set<const Function*>& unoptimized;
  bool optimize;
  std::unordered_map<const Function*, size_t> sizes;
  std::unordered_map<const Function*, std::vector<Function*>> callees;
  /// Of each function that a shard copies rather than calls.
  std::unordered_map<const Function*, size_t> copySizes;
  ShardPlan plan;
};

} // namespace

ShardPlan planShards(const Module& module, const std::unordered_set<const Function*>& unoptimized, bool optimize) {
  return Planner(module, unoptimized, optimize).run();
}

} // namespace talus::codegen
