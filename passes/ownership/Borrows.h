// Which values own their memory, and from what the others borrow it.
//
//   %row = extract %a[%i]                          %row is borrowed, and its root is %a
//   %c = if %p { yield %row } else { yield %b }    %c is borrowed, and its roots are %a and %b
#pragma once

#include "ir/Function.h"

#include <unordered_map>

namespace talus::ownership {

/// Whether it is a `default` or a `constant`. Those hold no memory, so they are made again instead of being copied.
bool isEmptyOrLiteral(const Value* value);

class Borrows {
public:
  /// Also decides which results of `if`s are only lent, and records that in their `yield`s. The values in
  /// `mustOwn` count as owned.
  Borrows(Function& function, const ValueTable<bool>& mustOwn);

  bool isBorrowed(const Value* value) const { return loans[value].exists; }
  bool isOwned(const Value* value) const { return !value->type.isTrivial() && !isBorrowed(value); }
  /// The owned values that must outlive a borrowed one.
  const Values& rootsOf(const Value* borrowed) const { return loans[borrowed].roots; }
  const Values& borrowsOf(const Value* root) const { return borrowers[root]; }
  /// What was loaded from a tape, and the parts of that.
  const Values& borrowsOfArena() const { return arenaBorrowers; }
  bool isDefinedBefore(const Value* first, const Value* second) const {
    return order.lookup(first) < order.lookup(second);
  }
  bool isDefinedBefore(const Value* value, const Block& block) const {
    return order.lookup(value) < blockOrder.at(&block);
  }

private:
  struct Loan {
    bool exists = false;
    bool isFromArena = false;
    Values roots;
  };

  void findWanted(const Block& block, const Inst* parent);
  void classify(Block& block);
  void classifyChoice(Inst& inst);
  bool canLend(const Value* value, const Block& arm) const;
  void addLender(Loan& loan, Value* lender) const;
  void record(Value* borrowed, Loan loan);

  Function& function;
  const ValueTable<bool>& mustOwn;
  /// Whether something consumes the value.
  ValueTable<bool> isWanted;
  mutable ValueTable<Loan> loans;
  mutable ValueTable<Values> borrowers;
  /// Numbers the definitions as they are written. A block has the number of the first one in it.
  ValueTable<unsigned> order;
  std::unordered_map<const Block*, unsigned> blockOrder;
  unsigned nextOrder = 1;
  Values arenaBorrowers;
  /// Copies of the literals that arms lend. They go at the start of the function, since a lender must outlive the arm.
  std::vector<Inst*> lentLiterals;
};

} // namespace talus::ownership
