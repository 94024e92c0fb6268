#pragma once

#include "ir/verify/Dominance.h"
#include "ir/verify/InstRules.h"
#include "ir/verify/TypeChecker.h"

#include <optional>

namespace talus::verify {

/// Checks the blocks, regions, definitions and uses of one function, and each of its instructions.
class BodyChecker {
public:
  BodyChecker(const Function& function, const Declarations& declarations, TypeChecker& types)
      : function(function), declarations(declarations), types(types) {}

  void check();
  /// After a `Fault`: the instruction that has it, if one does.
  const Inst* culprit() const { return current; }

private:
  struct Scope {
    /// These two are set only in a region that branches.
    std::unordered_map<const Block*, size_t> positions;
    std::optional<Dominance> dominance;
    size_t currentBlock = 0;
    bool isOpen = true;
  };

  struct Definition {
    const Value* value = nullptr;
    const Scope* scope = nullptr;
    size_t block = 0;
  };

  /// What enters a region, and what ends it.
  struct Contract {
    Types arguments;
    Op exit;
    Types exitOperands;
  };

  void checkRegion(const Region& region, const Contract& contract);
  void findDominance(const Region& region, Scope& scope);
  void checkBlock(const Block& block, const Scope& scope, const Contract& contract);
  void checkReferences(const Inst& inst);
  void checkSuccessors(const Inst& inst, const Scope& scope);
  void checkRegions(const Inst& inst);
  void checkUses(ValueSpan values, std::string_view noun);
  void checkTypes(ValueSpan values);
  void define(ValueSpan values, const Inst* def, const Scope& scope);

  const Function& function;
  const Declarations& declarations;
  TypeChecker& types;
  const Inst* current = nullptr;
  std::deque<Scope> scopes;
  ValueTable<Definition> definitions;
};

} // namespace talus::verify
