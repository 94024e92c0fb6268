// Turns the blocks of each region into `if` and `while`, and variables into values.
//
//     cond_br %c, bb1, bb2(%x)           %y = if %c : Double {
//   bb1:                                   %0 = negate %x
//     %0 = negate %x               =>      yield %0
//     br bb2(%0)                         } else {
//   bb2(%y: Double):                       yield %x
//     return %y                          }
//                                        return %y
//
// Each loop must have one entry, its header. No block is duplicated.
//
// Blocks are laid out one after another, from the entry. A branch is at first only noted, as a pending jump from a
// *site*: the new block at whose end control leaves. Once all the jumps to a block are noted, it is *ready*, and its
// code comes next. If jumps to other blocks are pending too, that code goes into an `if`, on a flag that only its own
// sites set. Flags and block arguments are variables here, and `promoteVariables` then makes values of them.
#include "ir/Builder.h"
#include "ir/edit/Results.h"
#include "passes/Passes.h"
#include "passes/Stages.h"
#include "passes/lower/FlowGraph.h"
#include "passes/lower/PromoteVariables.h"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

namespace talus {
namespace {

TALUS_DIAGNOSTIC(IrreducibleControlFlow, "a loop of '{}' can be entered in more than one place; give it one header");

/// Beyond this depth, what follows an early exit is put under a flag instead of in an arm.
constexpr unsigned comfortableDepth = 8;
/// An arm of so few blocks is nested at any depth.
constexpr unsigned smallArmWeight = 8;

/// How a region ends.
struct Exit {
  /// `Op::Return` or `Op::Yield`.
  Op op;
  std::vector<Type> types;
};

class RegionStructurer {
public:
  RegionStructurer(Function& function, const FlowGraph& graph, Exit exit)
      : function(function), graph(graph), exit(std::move(exit)), argumentCells(graph.size()) {}

  Block* run() {
    Block& top = *function.createBlock();
    top.arguments = graph[0].block->arguments;
    chooseResultCells();
    Place place{.block = &top, .depth = 0, .lastPosition = std::numeric_limits<unsigned>::max()};
    if (!graph[0].latches.empty()) passArguments(top, 0, copyArguments(top));
    layOutSequence(startAt(0, place), place);
    Builder builder(function, top, exitLocation);
    Values results;
    for (Value* cell : resultCells) results.push_back(load(builder, cell));
    exit.op == Op::Return ? builder.returnValues(results) : builder.yield(results);
    for (Block* arm : arms) builder.in(*arm).yield({});
    return &top;
  }

private:
  /// A node's number, `repeatOf` a loop's header, or `exitTarget()`.
  using Target = unsigned;
  /// For each target, the blocks at whose ends control leaves for it.
  using Jumps = std::map<Target, std::vector<Block*>>;

  /// Where code is being laid out.
  struct Place {
    Block* block;
    /// How many `if`s and loops of this region are around it.
    unsigned depth;
    /// Blocks that are listed after this position belong after the loop that is being laid out.
    unsigned lastPosition;
  };

  Target repeatOf(unsigned header) const { return graph.size() + header; }
  Target exitTarget() const { return 2 * graph.size(); }

  Value* createCell(Type type, std::string_view name = {}) {
    Value* cell = function.createInst(op::Variable{}, {Type::cell(type)})->result();
    cell->name = name;
    return cell;
  }

  static Value* load(Builder& builder, Value* cell) { return builder.value(op::Load{cell}, cell->type.element()); }

  void store(Block& block, ValueSpan cells, ValueSpan values) {
    for (size_t i = 0; i < cells.size(); ++i) Builder(function, block).create(op::Store{cells[i], values[i]});
  }

  /// Gives the block new arguments. Where the entry is a loop's header, its old ones become variables of that loop.
  Values copyArguments(Block& block) {
    for (Value* argument : std::exchange(block.arguments, {}))
      function.addArgument(block, argument->type)->name = argument->name;
    return block.arguments;
  }

  /// Chooses the variables in which each exit leaves the region's results. A result that is loaded from a variable, as
  /// an `inout` one is, keeps that variable. With a second one, both would hold the array after an early exit, which
  /// would cost a copy.
  void chooseResultCells() {
    ValueTable<bool> isAvailable;
    for (Inst* inst : graph[0].block->insts)
      if (inst->op == Op::Variable) isAvailable[inst->result()] = true;
    resultCells.resize(exit.types.size());
    for (size_t i = resultCells.size(); i-- > 0;) {
      for (unsigned node = 0; node < graph.size() && !resultCells[i]; ++node) {
        const Block& block = *graph[node].block;
        auto read = block.terminator().op == exit.op ? block.outputs()[i]->match<op::Load>() : std::nullopt;
        if (read && !exit.types[i].isTrivial() && std::exchange(isAvailable[read->cell], false))
          resultCells[i] = read->cell;
      }
      if (!resultCells[i]) resultCells[i] = createCell(exit.types[i]);
    }
  }

  void passArguments(Block& site, unsigned node, ValueSpan values) {
    if (argumentCells[node].empty())
      for (Value* argument : graph[node].block->arguments)
        argumentCells[node].push_back(createCell(argument->type, argument->name));
    store(site, argumentCells[node], values);
  }

  /// Each argument becomes the result of a `load`, so that its uses stay as they are.
  void receiveArguments(Block& block, unsigned node) {
    for (size_t i = 0; i < argumentCells[node].size(); ++i) {
      Value* argument = graph[node].block->arguments[i];
      setResults(*Builder(function, block).create(op::Load{argumentCells[node][i]}), {argument});
    }
  }

  Jumps jump(unsigned source, const Successor& edge, Block& site) {
    unsigned node = graph.numberOf(edge.block);
    passArguments(site, node, edge.arguments);
    return {{node > source ? node : repeatOf(node), {&site}}};
  }

  static void merge(Jumps& jumps, Jumps more) {
    for (auto& [target, sites] : more) {
      std::vector<Block*>& all = jumps[target];
      if (all.size() < sites.size()) all.swap(sites);
      all.insert(all.end(), sites.begin(), sites.end());
    }
  }

  bool isReady(const Jumps::value_type& jumps, const Place& place) const {
    auto& [target, sites] = jumps;
    return target < graph.size() && sites.size() == graph[target].predecessors.size() &&
           graph[target].position <= place.lastPosition;
  }

  /// Whether control came by way of one of the sites.
  Value* cameFrom(const std::vector<Block*>& sites, Builder& builder) {
    Value* flag = createCell(Type::boolean());
    for (Block* site : sites) {
      Builder there(function, *site);
      there.create(op::Store{flag, there.boolean(true)});
    }
    return load(builder, flag);
  }

  Place createArm(const Place& place) {
    return {arms.emplace_back(function.createBlock()), place.depth + 1, place.lastPosition};
  }

  /// Lays out every target that is or becomes ready, and gives the jumps that remain.
  Jumps layOutSequence(Jumps pending, const Place& place) {
    while (true) {
      auto next = std::ranges::find_if(pending, [&](const auto& jumps) { return isReady(jumps, place); });
      if (next == pending.end()) return pending;
      auto jumps = pending.extract(next);
      merge(pending, pending.empty() ? startAt(jumps.key(), place) : layOutGuarded(jumps.key(), jumps.mapped(), place));
    }
  }

  /// Lays out a block inside an `if` that tests whether control came from one of its sites.
  Jumps layOutGuarded(unsigned node, const std::vector<Block*>& sites, const Place& place) {
    Builder builder(function, *place.block, graph[node].block->insts.front()->location);
    Place arm = createArm(place);
    builder.create(op::If{cameFrom(sites, builder)})->regions = {{arm.block}, {createArm(place).block}};
    Jumps pending = startAt(node, arm);
    if (place.depth < comfortableDepth) return layOutSequence(std::move(pending), arm);
    // To nest no deeper, go on only while no further flag is needed. The caller puts the rest after this `if`.
    while (pending.size() == 1 && isReady(*pending.begin(), arm)) pending = startAt(pending.begin()->first, arm);
    return pending;
  }

  Jumps startAt(unsigned node, const Place& place) {
    return graph[node].latches.empty() ? layOutBlock(node, place) : layOutLoop(node, place);
  }

  Jumps layOutLoop(unsigned header, const Place& place) {
    Place body{function.createBlock(), place.depth + 1, graph[header].lastPosition};
    Builder builder(function, *place.block, graph[header].block->terminator().location);
    builder.create(op::While{})->regions = {{body.block}};
    Jumps exits = layOutSequence(layOutBlock(header, body), body);
    Builder end = builder.in(*body.block);
    end.yield({cameFrom(exits.extract(repeatOf(header)).mapped(), end)});
    return exits;
  }

  Jumps layOutBlock(unsigned node, const Place& place) {
    const Block& source = *graph[node].block;
    receiveArguments(*place.block, node);
    place.block->insts.insert(place.block->insts.end(), source.insts.begin(), source.insts.end() - 1);
    const Inst& terminator = source.terminator();
    if (terminator.op == Op::Branch) return jump(node, terminator.successors[0], *place.block);
    if (terminator.op == Op::CondBranch) return layOutChoice(node, terminator, place);
    if (terminator.op == Op::Unreachable) return {};
    exitLocation = terminator.location;
    store(*place.block, resultCells, source.outputs());
    return {{exitTarget(), {place.block}}};
  }

  /// The number of blocks that only this edge leads to.
  unsigned weightBehind(unsigned source, const Successor& edge) const {
    unsigned node = graph.numberOf(edge.block);
    return node > source && graph[node].predecessors.size() == 1 ? graph[node].weight : 0;
  }

  /// The blocks behind the lighter edge always go inside its arm. They are at most half of those that remain, so this
  /// nests only log₂ n deep. Those behind the heavier edge may follow the `if` instead, under a flag.
  Jumps layOutChoice(unsigned node, const Inst& branch, const Place& place) {
    const std::vector<Successor>& edges = branch.successors;
    Place sides[] = {createArm(place), createArm(place)};
    Builder builder(function, *place.block, branch.location);
    builder.create(op::If{branch.as<op::CondBranch>().condition})->regions = {{sides[0].block}, {sides[1].block}};
    size_t heavy = weightBehind(node, edges[0]) > weightBehind(node, edges[1]) ? 0 : 1;
    size_t light = 1 - heavy;
    Jumps pending = layOutSequence(jump(node, edges[light], *sides[light].block), sides[light]);
    // Where the light arm stops the program, the other needs neither an arm nor a flag.
    if (pending.empty()) return jump(node, edges[heavy], *place.block);
    Jumps rest = jump(node, edges[heavy], *sides[heavy].block);
    if (place.depth < comfortableDepth || weightBehind(node, edges[heavy]) <= smallArmWeight)
      rest = layOutSequence(std::move(rest), sides[heavy]);
    merge(pending, std::move(rest));
    return pending;
  }

  Function& function;
  const FlowGraph& graph;
  Exit exit;
  Location exitLocation;
  Values resultCells;
  std::vector<Values> argumentCells;
  /// The arms of the new `if`s. They get their `yield`s last, since `cameFrom` may yet add a store to any of them.
  std::vector<Block*> arms;
};

class FunctionStructurer {
public:
  FunctionStructurer(Function& function, Diagnostics& diagnostics) : function(function), diagnostics(diagnostics) {}

  bool run() {
    structureRegion(function.blocks, {Op::Return, function.results});
    if (changed && isReducible) promoteVariables(function);
    return changed;
  }

private:
  void structureRegion(Region& region, Exit exit) {
    for (const Block* block : region)
      for (Inst* inst : block->insts) visit(*inst);
    if (region.size() == 1 && region[0]->terminator().op == exit.op) return;
    FlowGraph graph(region);
    if (const Block* block = graph.irreducibleBlock()) {
      Location location = block->terminator().location;
      diagnostics.error(location ? location : function.location, IrreducibleControlFlow, function.name);
      isReducible = false;
      return;
    }
    region = {RegionStructurer(function, graph, std::move(exit)).run()};
    changed = true;
  }

  void visit(Inst& inst) {
    changed |= inst.op == Op::Variable;
    for (Region& region : inst.regions) {
      Exit exit{Op::Yield, typesOf(inst.results)};
      if (inst.op == Op::While) exit.types.insert(exit.types.begin(), Type::boolean());
      structureRegion(region, std::move(exit));
    }
  }

  Function& function;
  Diagnostics& diagnostics;
  bool changed = false;
  bool isReducible = true;
};

} // namespace

bool structure(Module& module, PassContext& context) {
  if (!requireLentCaptures(module, pass::structure, context.diagnostics)) return false;
  bool changed = false;
  for (Function* function : module.functions())
    if (!function->isDeclaration()) changed |= FunctionStructurer(*function, context.diagnostics).run();
  return changed;
}

} // namespace talus
