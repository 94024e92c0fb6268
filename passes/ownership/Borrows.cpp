#include "passes/ownership/Borrows.h"

#include "ir/Builder.h"
#include "ir/Views.h"

#include <algorithm>

namespace talus::ownership {

/// A value with this many roots is not lent on by an `if`. That keeps a long chain of `if`s from taking quadratic time.
constexpr size_t mostRoots = 32;

bool isEmptyOrLiteral(const Value* value) { return value->definedBy(Op::Default) || value->definedBy(Op::Constant); }

Borrows::Borrows(Function& function, const ValueTable<bool>& mustOwn) : function(function), mustOwn(mustOwn) {
  Block& entry = function.entry();
  for (Value* parameter : entry.arguments)
    if (!parameter->type.isTrivial() && !function.parameters[parameter->index].owned) record(parameter, {});
  findWanted(entry, nullptr);
  classify(entry);
  Builder(function, entry).atStartOf(entry).insert(lentLiterals);
}

/// What an arm yields is wanted only if the result of its `if` is, so this walks backwards.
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
      if (result->type.isTrivial() || mustOwn.lookup(result) || !isBorrowedResult(*inst, result->index)) continue;
      Loan loan{.isFromArena = infoOf(inst->op).gives == Gives::PartsOfArena};
      if (Value* lender = lenderOf(*inst)) addLender(loan, lender);
      record(result, std::move(loan));
    }
  }
}

/// An arm can lend only what outlives it.
bool Borrows::canLend(const Value* value, const Block& arm) const {
  auto isOuter = [&](const Value* root) { return isDefinedBefore(root, arm); };
  if (!isBorrowed(value)) return isOuter(value) || isEmptyOrLiteral(value);
  return rootsOf(value).size() < mostRoots && std::ranges::all_of(rootsOf(value), isOuter);
}

void Borrows::classifyChoice(Inst& inst) {
  Choice choice(inst);
  Indices lent;
  for (Value* result : inst.results) {
    if (result->type.isTrivial() || mustOwn.lookup(result)) continue;
    Value* first = choice.yielded(0, result);
    Value* second = choice.yielded(1, result);
    if (!canLend(first, *choice.arms[0]) || !canLend(second, *choice.arms[1])) continue;
    // If the result will be consumed, an arm that owns its value should move it. Lending it would cost a copy.
    if (isWanted.lookup(result) && !(isBorrowed(first) && isBorrowed(second))) continue;
    Loan loan;
    for (Block* arm : choice.arms) {
      Value*& lender = arm->outputs()[result->index];
      if (isEmptyOrLiteral(lender) && !isDefinedBefore(lender, *choice.arms[0])) {
        lentLiterals.push_back(function.createInst(Operation(*lender->def), {lender->type}));
        lender = lentLiterals.back()->result();
      }
      addLender(loan, lender);
    }
    lent.push_back(static_cast<int>(result->index));
    record(result, std::move(loan));
  }
  for (Block* arm : choice.arms) arm->terminator().set(&op::Yield::lent, lent);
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
