// Divides a module's functions among shards, each of which LLVM compiles by itself.
//
// A function's shard follows from its name, and from nothing but the sizes of the functions whose names hash near it.
// So an edit changes the shards of the functions that it changes, and the cache has the objects of the others.
#pragma once

#include "ir/Module.h"

#include <unordered_set>

namespace talus::codegen {

struct ShardContents {
  std::string name;
  /// False if LLVM is to optimize none of its functions.
  bool isOptimized = true;
  /// In instructions, less the copies.
  size_t size = 0;
  /// Each function that it defines, in an order that the rest of the module does not affect.
  std::vector<const Function*> functions;
  /// Those of `functions` that are here only so that LLVM can inline them.
  std::unordered_set<const Function*> copies;
};

struct ShardPlan {
  std::vector<ShardContents> shards;
  /// The functions that are named from outside their own shard.
  std::unordered_set<const Function*> shared;
};

/// `unoptimized` is what `findUnoptimizedFunctions` gives.
ShardPlan planShards(const Module& module, const std::unordered_set<const Function*>& unoptimized, bool optimize);

} // namespace talus::codegen
