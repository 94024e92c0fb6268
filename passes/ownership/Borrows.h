// Which values own their memory, and from what the others borrow it.
#pragma once

#include "ir/Function.h"

#include <unordered_map>

namespace talus::ownership {

/// A value that owns nothing at run time, so that making it again is the best way to copy it.
bool isEmptyOrLiteral(const Value* value);

class Borrows {
public:
  /// Also decides which results of `if`s are only lent, and records that in their `yield`s. None in `mustOwn` is.
  Borrows(Function& function, const ValueTable<bool>& mustOwn);

  bool isBorrowed(const Value* value) const { return loans[value].exists; }
  bool isOwned(const Value* value) const { return !value->type.isTrivial() && !isBorrowed(value); }
  /// The owned values that must outlive a borrowed one.
  const Values& rootsOf(const Value* borrowed) const { return loans[borrowed].roots; }
  const Values& borrowsOf(const Value* root) const { return borrowers[root]; }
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
  void classifyChoice(Inst& choice);
  bool canLend(const Value* value, const Block& arm) const;
  void addLender(Loan& loan, Value* lender) const;
  void record(Value* borrowed, Loan loan);

  Function& function;
  const ValueTable<bool>& mustOwn;
  /// Whether something consumes the value.
  ValueTable<bool> isWanted;
  mutable ValueTable<Loan> loans;
  mutable ValueTable<Values> borrowers;
  ValueTable<unsigned> order;
  std::unordered_map<const Block*, unsigned> blockOrder;
  unsigned nextOrder = 1;
  Values arenaBorrowers;
  /// Made for the start of the function, so that they outlive the arms that lend them.
  std::vector<Inst*> lentLiterals;
};

} // namespace talus::ownership
