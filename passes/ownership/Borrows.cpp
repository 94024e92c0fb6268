#include "passes/ownership/Borrows.h"

#include "ir/Views.h"

#include <algorithm>

namespace talus::ownership {

/// Bounds the work for a long chain of choices.
constexpr size_t mostRoots = 32;

bool isEmptyOrLiteral(const Value* value) { return value->definedBy(Op::Default) || value->definedBy(Op::Constant); }

Borrows::Borrows(Function& function, const ValueTable<bool>& mustOwn) : function(function), mustOwn(mustOwn) {
  Block& entry = function.entry();
  for (Value* parameter : entry.arguments)
    if (!parameter->type.isTrivial() && !function.parameters[parameter->index].owned) record(parameter, {});
  findWanted(entry, nullptr);
  classify(entry);
  entry.insts.insert(entry.insts.begin(), lentLiterals.begin(), lentLiterals.end());
}

void Borrows::findWanted(const Block& block, const Inst* parent) {
  for (auto next = block.insts.rbegin(); next != block.insts.rend(); ++next) {
    const Inst& inst = **next;
    bool endsArm = inst.op == Op::Yield && parent->op == Op::If;
    for (size_t i = 0; i < inst.operands.size(); ++i)
      if (endsArm ? isWanted.lookup(parent->results[i]) : consumesOperand(inst, i)) isWanted[inst.operands[i]] = true;
    for (const Region& region : inst.regions) findWanted(*region.front(), &inst);
  }
}

void Borrows::classify(Block& block) {
  blockOrder[&block] = nextOrder;
  for (Value* argument : block.arguments) order[argument] = nextOrder++;
  for (Inst* inst : block.insts) {
    for (const Region& region : inst->regions) classify(*region.front());
    for (Value* result : inst->results) order[result] = nextOrder++;
    if (inst->op == Op::If) {
      classifyChoice(*inst);
      continue;
    }
    for (Value* result : inst->results) {
      if (result->type.isTrivial() || !isBorrowedResult(*inst, result->index)) continue;
      Loan loan{.isFromArena = inst->op == Op::TapeLoad};
      if (inst->op != Op::TapeLoad && inst->op != Op::GlobalGet) addLender(loan, inst->operands[0]);
      record(result, std::move(loan));
    }
  }
}

bool Borrows::canLend(const Value* value, const Block& arm) const {
  auto isOuter = [&](const Value* root) { return isDefinedBefore(root, arm); };
  if (!isBorrowed(value)) return isOuter(value) || isEmptyOrLiteral(value);
  return rootsOf(value).size() < mostRoots && std::ranges::all_of(rootsOf(value), isOuter);
}

void Borrows::classifyChoice(Inst& choice) {
  Inst* yields[] = {&choice.body(0).terminator(), &choice.body(1).terminator()};
  for (Inst* yield : yields) yield->attributes.indices.clear();
  for (Value* result : choice.results) {
    if (result->type.isTrivial() || mustOwn.lookup(result)) continue;
    Value* first = yields[0]->operands[result->index];
    Value* second = yields[1]->operands[result->index];
    if (!canLend(first, choice.body(0)) || !canLend(second, choice.body(1))) continue;
    // An owned value had better move into a result that is consumed, than be lent and then copied.
    if (isWanted.lookup(result) && !(isBorrowed(first) && isBorrowed(second))) continue;
    Loan loan;
    for (Inst* yield : yields) {
      Value*& lender = yield->operands[result->index];
      if (isEmptyOrLiteral(lender) && !isDefinedBefore(lender, choice.body(0))) {
        lentLiterals.push_back(function.createInst(lender->def->op, {}, {lender->type}, lender->def->attributes));
        lender = lentLiterals.back()->result();
      }
      addLender(loan, lender);
      yield->attributes.indices.push_back(static_cast<int>(result->index));
    }
    record(result, std::move(loan));
  }
}

void Borrows::addLender(Loan& loan, Value* lender) const {
  loan.isFromArena |= loans[lender].isFromArena;
  for (Value* root : isBorrowed(lender) ? rootsOf(lender) : Values{lender})
    if (std::ranges::find(loan.roots, root) == loan.roots.end()) loan.roots.push_back(root);
}

void Borrows::record(Value* borrowed, Loan loan) {
  loan.exists = true;
  for (Value* root : loan.roots) borrowers[root].push_back(borrowed);
  if (loan.isFromArena) arenaBorrowers.push_back(borrowed);
  loans[borrowed] = std::move(loan);
}

} // namespace talus::ownership
