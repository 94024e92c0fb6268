// Turns the variables that closures change into `inout` arguments. Such a closure captures a cell. Each function that
// it is given to is copied: the copy takes the closure's captures, calls its code directly, and gives back the
// variable.
//
//   %total = variable                                %total = variable
//   %add = closure @add, %total            =>        %0 = load %total
//   apply @forEach, %add, %xs                        %1 = apply @forEach.$lent, %xs, %0
//                                                    store %total, %1
//
// Later passes see an ordinary change, and differentiate it as one. A closure that goes anywhere but into a call, or
// into a closure or an aggregate that does, could outlive the variable or run twice, and is an error.
#include "ir/Cloner.h"
#include "passes/Passes.h"

#include <algorithm>
#include <map>

namespace talus {
namespace {

TALUS_DIAGNOSTIC(ChangingClosureMisused, "this closure changes '{}', or sees it change, so it cannot be {}");

/// How many closures and aggregates that hold cells one argument may be made of. Only a recursion reaches it.
constexpr unsigned largestBundle = 200;

/// The later of two is the one to report: a derivative operator also stores or returns its function.
enum class Misuse : uint8_t { Stored, Returned, Hidden, Wrapped, Ruled, OnThreads, Differentiated };

std::string_view explain(Misuse misuse) {
  switch (misuse) {
  case Misuse::Stored: return "stored, or chosen at run time: it might be called when the variable is gone";
  case Misuse::Returned: return "returned: it might be called when the variable is gone";
  case Misuse::Hidden: return "given to a function whose code is not known here, and which might keep it";
  case Misuse::Wrapped: return "wrapped in another closure at each level of a recursion";
  case Misuse::Ruled: return "given to a function that has a rule, since the rule does not cover that change";
  case Misuse::OnThreads: return "run on threads, which would change the variable at the same time";
  case Misuse::Differentiated: return "given to a derivative operator, which may run it any number of times";
  }
  return "";
}

Misuse misuseBy(const Inst& user) {
  if (user.op == Op::Return) return Misuse::Returned;
  if (user.op == Op::ParallelMap) return Misuse::OnThreads;
  bool runsIt = traitsOf(user.op).hasCallee || user.op == Op::MakeDifferentiable;
  return runsIt ? Misuse::Differentiated : Misuse::Stored;
}

bool isCell(Type type) { return type.is(TypeKind::Cell); }

/// A value of the new code; or a closure or an aggregate that holds a cell, which exists only as its parts.
struct Item {
  Value* value = nullptr;
  /// Of a closure.
  Function* code = nullptr;
  std::vector<Item> parts;
  /// The closure in the source that it is or holds, and one variable that this captures.
  Location origin;
  std::string_view variable;
  /// How many bundles it is made of.
  unsigned size = 0;

  bool isBundle() const { return !value; }
  bool holdsCell() const { return isBundle() || isCell(value->type); }
};

/// Calls `visit` on the value of each part, at any depth.
template <class Visit> void forEachLeaf(std::vector<Item>& items, const Visit& visit) {
  for (Item& item : items) item.isBundle() ? forEachLeaf(item.parts, visit) : visit(item.value);
}

/// The different cells among the items. Two closures may share one.
Values cellsIn(std::vector<Item>& items) {
  Values cells;
  forEachLeaf(items, [&](Value* leaf) {
    if (isCell(leaf->type) && std::ranges::count(cells, leaf) == 0) cells.push_back(leaf);
  });
  return cells;
}

/// All that a copy of a function depends on in its arguments.
std::string patternOf(const std::vector<Item>& items, const Values& cells) {
  std::string text;
  for (const Item& item : items) {
    if (item.isBundle())
      text += format("{}({}),", item.code ? item.code->name : "", patternOf(item.parts, cells));
    else
      text += format("{},", std::ranges::find(cells, item.value) - cells.begin());
  }
  return text;
}

class Lender {
public:
  explicit Lender(Module& module) : module(module) {}

  bool run(Diagnostics& diagnostics);
  /// The copy of `callee` for these arguments. It takes their leaves, and last the contents of their cells.
  Function& copyFor(const Function& callee, std::vector<Item> arguments);

  void report(const Item& bundle, Misuse misuse) {
    auto known = std::ranges::find_if(faults, [&](const Fault& each) { return each.origin == bundle.origin; });
    if (known == faults.end())
      faults.push_back({bundle.origin, bundle.variable, misuse});
    else
      known->misuse = std::max(known->misuse, misuse);
  }

private:
  struct Job {
    Function* copy;
    const Function* source;
    std::vector<Item> arguments;
  };
  struct Fault {
    Location origin;
    std::string_view variable;
    Misuse misuse;
  };

  void fill(Job& job);

  Module& module;
  std::map<std::string, Function*> copies;
  std::vector<Job> jobs;
  /// The bodies that have been rewritten, as they were. Copies are made of these.
  std::unordered_map<const Function*, Region> originals;
  std::vector<Fault> faults;
};

bool takesCell(const Function& function) { return std::ranges::any_of(function.parameters, isCell, &Parameter::type); }

/// Copies a body, leaving out the closures that capture cells.
class BodyWriter : public Cloner {
public:
  /// Each `return` also gives the contents of the `lent` cells.
  BodyWriter(Lender& lender, Values lent) : lender(lender), lent(std::move(lent)) {}

  void define(const Value* original, Item item) {
    if (item.isBundle())
      bundles[original] = std::move(item);
    else
      map(original, item.value);
  }

  /// Copies the blocks of `source`, whose parameters have been defined, to follow `entry`.
  Region write(Builder entry, const Region& source) {
    Block first = *source.front();
    first.arguments.clear();
    Region blocks = source;
    blocks.front() = &first;
    blocks = cloneRegion(entry, blocks);
    entry.insert(blocks.front()->insts);
    blocks.front() = entry.block;
    return blocks;
  }

  void clone(Builder& builder, const Inst& inst) override {
    builder.location = inst.location;
    if (inst.op == Op::FunctionRef && takesCell(*inst.namedFunction())) return;
    if ((inst.op == Op::Closure || inst.op == Op::Aggregate) && bundle(inst)) return;
    if (auto extract = inst.match<op::Extract>(); extract && bundles.contains(extract->base))
      return define(inst.result(), partOf(builder, *extract));
    for (const Successor& successor : inst.successors) refuse(successor.arguments, Misuse::Stored);
    bool usesBundle = std::ranges::any_of(inst.operands, [&](Value* each) { return bundles.contains(each); });
    if (usesBundle && inst.op == Op::Apply && !inst.has(Repeated)) return call(builder, inst);
    if (usesBundle) refuse(inst.operands, misuseBy(inst));
    if (inst.op != Op::Return) return Cloner::clone(builder, inst);
    builder.returnValues(joined(mapped(inst.operands), load(builder, lent)));
  }

private:
  Item itemOf(Value* original) const {
    auto found = bundles.find(original);
    return found == bundles.end() ? Item{mapped(original)} : found->second;
  }

  std::vector<Item> itemsOf(ValueSpan originals) const {
    std::vector<Item> items;
    for (Value* original : originals) items.push_back(itemOf(original));
    return items;
  }

  static Values load(Builder& builder, const Values& cells) {
    Values contents;
    for (Value* cell : cells) {
      contents.push_back(builder.value(op::Load{cell}, cell->type.element()));
      contents.back()->name = cell->name;
    }
    return contents;
  }

  void refuse(ValueSpan originals, Misuse misuse) {
    for (Value* original : originals)
      if (auto found = bundles.find(original); found != bundles.end()) lender.report(found->second, misuse);
  }

  /// Notes a closure or an aggregate that holds a cell, and gives whether it is one.
  bool bundle(const Inst& inst) {
    auto closure = inst.match<op::Closure>();
    Item whole{.parts = itemsOf(closure ? ValueSpan(closure->captures) : ValueSpan(inst.operands))};
    auto holder = std::ranges::find_if(whole.parts, &Item::holdsCell);
    if (holder == whole.parts.end()) return false;
    whole.origin = holder->isBundle() ? holder->origin : inst.location;
    whole.variable = holder->isBundle() ? holder->variable : holder->value->name;
    whole.size = 1;
    for (const Item& part : whole.parts) whole.size += part.size;
    if (closure && closure->code->definedBy(Op::FunctionRef)) whole.code = closure->code->def->namedFunction();
    define(inst.result(), std::move(whole));
    return true;
  }

  Item partOf(Builder& builder, const op::Extract& extract) const {
    Item part = itemOf(extract.base);
    op::Path path = extract.path;
    for (; part.isBundle() && !path.empty(); path = path.subspan(1)) part = Item(part.parts[path.front()]);
    return part.isBundle() ? part : Item{builder.extract(part.value, path, mapped(extract.subscripts))};
  }

  /// The code that `callee` runs, if it is known. Its captures join the arguments.
  static const Function* codeOf(const Item& callee, std::vector<Item>& arguments) {
    if (callee.isBundle()) {
      arguments.insert(arguments.end(), callee.parts.begin(), callee.parts.end());
      return callee.code;
    }
    Value* code = callee.value;
    if (auto closure = code->match<op::Closure>()) {
      for (Value* capture : closure->captures) arguments.push_back({capture});
      code = closure->code;
    }
    return code->definedBy(Op::FunctionRef) ? code->def->namedFunction() : nullptr;
  }

  void call(Builder& builder, const Inst& inst) {
    auto apply = inst.as<op::Apply>();
    std::vector<Item> arguments = itemsOf(apply.arguments);
    const Function* callee = codeOf(itemOf(apply.callee), arguments);
    if (!callee || callee->isDeclaration()) return refuse(inst.operands, Misuse::Hidden);
    if (!callee->rules.empty()) return refuse(inst.operands, Misuse::Ruled);
    if (std::ranges::max(arguments, {}, &Item::size).size > largestBundle)
      return refuse(inst.operands, Misuse::Wrapped);

    Values cells = cellsIn(arguments);
    Values leaves;
    forEachLeaf(arguments, [&](Value* leaf) {
      if (!isCell(leaf->type)) leaves.push_back(leaf);
    });
    append(leaves, load(builder, cells));
    Values results = builder.call(lender.copyFor(*callee, std::move(arguments)), leaves);
    for (Value* result : inst.results) {
      results[result->index]->name = result->name;
      map(result, results[result->index]);
    }
    for (size_t i = inst.results.size(); Value * cell : cells) {
      results[i]->name = cell->name;
      builder.create(op::Store{cell, results[i++]});
    }
  }

  Lender& lender;
  Values lent;
  std::unordered_map<const Value*, Item> bundles;
};

Function& Lender::copyFor(const Function& callee, std::vector<Item> arguments) {
  Values cells = cellsIn(arguments);
  Function*& copy = copies[format("{}\n{}", callee.name, patternOf(arguments, cells))];
  if (copy) return *copy;
  FunctionHeader header = callee;
  header.name += ".$lent";
  header.linkage = Linkage::Private;
  header.neverInline = false;
  header.differentiable.clear();
  header.parameters.clear();
  for (size_t i = 0; i < arguments.size(); ++i) {
    std::vector<Item> one{arguments[i]};
    forEachLeaf(one, [&](Value* leaf) {
      if (!isCell(leaf->type)) header.parameters.push_back({leaf->type, callee.parameters[i].owned});
    });
  }
  for (Value* cell : cells) {
    header.parameters.push_back({cell->type.element(), true});
    header.results.push_back(cell->type.element());
  }
  copy = module.createFunction(std::move(header));
  jobs.push_back({copy, &callee, std::move(arguments)});
  return *copy;
}

/// The job's items still hold the caller's values. They get the copy's parameters in their places.
void Lender::fill(Job& job) {
  Builder entry(*job.copy, job.copy->createEntry(), job.copy->location);
  const Values& parameters = entry.block->arguments;
  Values outerCells = cellsIn(job.arguments);
  Values cells;
  for (size_t i = parameters.size() - outerCells.size(); Value * outer : outerCells) {
    cells.push_back(entry.value(op::Variable{}, outer->type));
    cells.back()->name = parameters[i]->name = outer->name;
    entry.create(op::Store{cells.back(), parameters[i++]});
  }
  size_t next = 0;
  forEachLeaf(job.arguments, [&](Value*& leaf) {
    if (!isCell(leaf->type)) parameters[next]->name = leaf->name;
    leaf = isCell(leaf->type) ? cells[std::ranges::find(outerCells, leaf) - outerCells.begin()] : parameters[next++];
  });
  BodyWriter writer(*this, cells);
  auto rewritten = originals.find(job.source);
  const Region& source = rewritten == originals.end() ? job.source->blocks : rewritten->second;
  for (Value* original : source.front()->arguments) {
    Item& item = job.arguments[original->index];
    if (!item.holdsCell()) item.value->name = original->name;
    writer.define(original, item);
  }
  job.copy->blocks = writer.write(entry, source);
}

bool Lender::run(Diagnostics& diagnostics) {
  std::vector<Function*> sharing;
  std::ranges::copy_if(module.functions(), back_inserter(sharing), [](Function* each) { return takesCell(*each); });
  if (sharing.empty()) return false;
  for (Function* function : std::vector(module.functions())) {
    bool makesOne = false;
    walk(*function,
         [&](const Inst& inst) { makesOne |= inst.op == Op::FunctionRef && takesCell(*inst.namedFunction()); });
    if (!makesOne || takesCell(*function)) continue;
    originals[function] = function->blocks;
    function->blocks = BodyWriter(*this, {}).cloneRegion(Builder(*function, function->entry()), function->blocks);
  }
  // Depth first, so that a recursion that wraps its closure reaches the limit soon.
  while (!jobs.empty() && std::ranges::count(faults, Misuse::Wrapped, &Fault::misuse) == 0) {
    Job job = std::move(jobs.back());
    jobs.pop_back();
    fill(job);
  }
  std::ranges::sort(faults, {}, [](const Fault& each) { return each.origin ? each.origin.line() : 0; });
  for (const Fault& fault : faults)
    diagnostics.error(fault.origin, ChangingClosureMisused, fault.variable, explain(fault.misuse));
  module.removeFunctions(sharing);
  return true;
}

} // namespace

bool lendCaptures(Module& module, PassContext& context) { return Lender(module).run(context.diagnostics); }

} // namespace talus
