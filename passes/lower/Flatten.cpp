// Replaces each aggregate by its leaves, in place: a value whose type does not change stays as it is.
#include "ir/Builder.h"
#include "ir/FlatTypes.h"
#include "ir/Views.h"
#include "passes/Passes.h"
#include "passes/Stages.h"
#include "passes/lower/Leaves.h"

#include <algorithm>
#include <utility>

namespace talus {
namespace {

TALUS_DIAGNOSTIC(FunctionTypeHoldsItself,
                 "a stored function cannot take or return the type that stores it, as '{}' does; pass that type in an "
                 "array, or pass only the parts that the function needs");

std::string leafGlobalName(std::string_view global, Type type, size_t leaf) {
  return type.isAggregate() ? format("{}.${}", global, leaf) : std::string(global);
}

Indices joined(Indices path, const Indices& rest) {
  path.insert(path.end(), rest.begin(), rest.end());
  return path;
}

class FunctionFlattener {
public:
  FunctionFlattener(Function& function, LeafTable& table) : function(function), table(table) {}

  bool run() {
    flattenSignature();
    if (!function.isDeclaration()) flattenBlock(function.entry());
    return changed;
  }

private:
  void flattenSignature() {
    Indices origins;
    for (size_t i = 0; i < function.parameters.size(); ++i) {
      int origin = function.parameterOrigins.empty() ? static_cast<int>(i) : function.parameterOrigins[i];
      origins.insert(origins.end(), table.leaves(function.parameters[i].type).size(), origin);
    }
    Type flat = flatType(function.type());
    changed = flat != function.type() || origins != function.parameterOrigins;
    function.parameters = flat.parameters();
    function.results = flat.results();
    function.parameterOrigins = std::move(origins);
  }

  void appendLeaves(Values& leaves, Value* value) {
    const std::optional<Values>& known = replacements[value];
    known ? append(leaves, *known) : leaves.push_back(value);
  }

  Values leavesOf(ValueSpan values) {
    Values leaves;
    leaves.reserve(values.size());
    for (Value* value : values) appendLeaves(leaves, value);
    return leaves;
  }

  Values leavesOf(Value* value) { return leavesOf({&value, 1}); }

  void replace(Value* value, Values leaves) {
    changed = true;
    if (!value->name.empty()) {
      const std::vector<Leaf>& layout = table.leaves(value->type);
      for (size_t i = 0; i < leaves.size(); ++i)
        if (leaves[i]->name.empty()) leaves[i]->name = intern(std::string(value->name) + layout[i].suffix);
    }
    replacements[value] = std::move(leaves);
  }

  /// Flattens a list of results or arguments. `add` appends a new value to that list.
  void expand(Values& values, FunctionRef<Value*(Type)> add) {
    for (Value* value : std::exchange(values, {})) {
      if (table.isFlat(value->type)) {
        value->index = static_cast<unsigned>(values.size());
        values.push_back(value);
        continue;
      }
      Values leaves;
      for (const Leaf& leaf : table.leaves(value->type)) leaves.push_back(add(leaf.type));
      replace(value, std::move(leaves));
    }
  }

  void flattenBlock(Block& block) {
    expand(block.arguments, [&](Type type) { return function.addArgument(block, type); });
    Builder builder(function, block);
    for (Inst* inst : std::exchange(block.insts, {})) {
      builder.location = inst->location;
      flattenInst(*inst, builder);
    }
  }

  void flattenInst(Inst& inst, Builder& builder) {
    auto isFlat = [&](const Value* value) { return table.isFlat(value->type); };
    if (std::ranges::all_of(inst.operands, isFlat) && std::ranges::all_of(inst.results, isFlat))
      return flattenLists(inst, builder);
    switch (inst.op) {
    case Op::Aggregate: return replace(inst.result(), leavesOf(inst.operands));
    case Op::Extract:
    case Op::Update:
    case Op::Take: return flattenAccess(inst, builder);
    case Op::ArrayLiteral: return flattenWithElements(inst, 0, inst.operands.size(), builder);
    case Op::ArrayRepeat: return flattenWithElements(inst, 0, 1, builder);
    case Op::ArrayAppend: return flattenWithElements(inst, 1, 2, builder);
    case Op::Default:
    case Op::Select:
    case Op::WithoutDerivative:
    case Op::Copy:
    case Op::Destroy:
    case Op::GlobalGet:
    case Op::GlobalSet: return repeatForEachLeaf(inst, builder);
    case Op::IsConstant: return flattenConstantTest(inst, builder);
    case Op::ParallelMap:
    case Op::LaneMap: return flattenColumns(inst, 0, inst.operands[1], builder);
    case Op::Jvp:
    case Op::Vjp:
    case Op::CanDifferentiate:
    case Op::DifferentiableFunction: return flattenDerivative(inst, builder);
    default: return flattenLists(inst, builder);
    }
  }

  /// For an instruction that takes and gives lists of values.
  void flattenLists(Inst& inst, Builder& builder) {
    inst.operands = leavesOf(inst.operands);
    finish(inst, builder);
  }

  void finish(Inst& inst, Builder& builder) {
    for (const Region& region : inst.regions) flattenBlock(*region.front());
    expand(inst.results, [&](Type type) { return function.addResult(inst, type); });
    builder.block->insts.push_back(&inst);
  }

  void repeatForEachLeaf(const Inst& inst, Builder& builder) {
    changed = true;
    Type type = inst.results.empty() ? inst.operands[0]->type : inst.result()->type;
    std::vector<Values> operands;
    for (Value* operand : inst.operands) operands.push_back(leavesOf(operand));
    const std::vector<Leaf>& layout = table.leaves(type);
    Values results;
    for (size_t leaf = 0; leaf < layout.size(); ++leaf) {
      Inst* copy = builder.create(inst.op, {}, {}, inst.attributes);
      for (size_t i = 0; i < operands.size(); ++i)
        copy->operands.push_back(operands[i][inst.operands[i]->type == type ? leaf : 0]);
      if (!inst.attributes.text.empty())
        copy->attributes.text = intern(leafGlobalName(inst.attributes.text, type, leaf));
      if (!inst.results.empty()) results.push_back(function.addResult(*copy, layout[leaf].type));
    }
    if (!inst.results.empty()) replace(inst.result(), std::move(results));
  }

  void flattenConstantTest(Inst& inst, Builder& builder) {
    Values leaves = leavesOf(inst.operands);
    if (leaves.empty()) return replace(inst.result(), {builder.boolean(true)});
    inst.operands = {leaves.front()};
    finish(inst, builder);
  }

  /// Puts an array's element together from the front of `leaves`.
  static Value* assemble(Type type, ValueSpan& leaves, Builder& builder) {
    if (!type.isAggregate()) return std::exchange(leaves, leaves.subspan(1)).front();
    Values fields;
    for (Type field : type.fields()) fields.push_back(assemble(field, leaves, builder));
    return builder.value(Op::Aggregate, std::move(fields), type);
  }

  /// The operands in `first ..< last` become elements of an array.
  void flattenWithElements(Inst& inst, size_t first, size_t last, Builder& builder) {
    for (size_t i = 0; i < inst.operands.size(); ++i) {
      Value*& operand = inst.operands[i];
      Values leaves = leavesOf(operand);
      ValueSpan rest = leaves;
      operand = first <= i && i < last ? assemble(flatType(operand->type), rest, builder) : leaves.front();
    }
    finish(inst, builder);
  }

  void flattenAccess(const Inst& inst, Builder& builder) {
    Access access(inst);
    auto firstSubscript = std::ranges::find(access.path, indexStep);
    Indices pathInArray(firstSubscript, access.path.end());
    Values subscripts = leavesOf(access.subscripts);
    Values base = leavesOf(access.base);
    size_t start = table.firstLeafAt(access.base->type, Indices(access.path.begin(), firstSubscript));
    const std::vector<Leaf>& layout = table.leaves(access.element->type);
    Values part = inst.op == Op::Update ? leavesOf(access.element) : Values(layout.size());
    for (size_t i = 0; i < layout.size(); ++i) {
      Value*& holder = base[pathInArray.empty() ? start + i : start];
      Indices path = pathInArray.empty() ? Indices() : joined(pathInArray, layout[i].path);
      if (inst.op == Op::Update) {
        holder = builder.update(holder, std::move(path), subscripts, part[i], inst.attributes.flags);
      } else if (inst.op == Op::Extract || layout[i].type.isTrivial()) {
        part[i] = builder.extract(holder, std::move(path), subscripts);
      } else if (path.empty()) {
        part[i] = std::exchange(holder, builder.defaultOf(layout[i].type));
      } else {
        const Inst* take = builder.take(holder, std::move(path), subscripts);
        holder = take->results[0];
        part[i] = take->results[1];
      }
    }
    if (inst.op != Op::Extract) replace(inst.results.front(), std::move(base));
    if (inst.op != Op::Update) replace(inst.results.back(), std::move(part));
  }

  void flattenDerivative(Inst& inst, Builder& builder) {
    Indices starts{0};
    for (const Parameter& parameter : inst.operands[0]->type.parameters())
      starts.push_back(starts.back() + static_cast<int>(table.leaves(parameter.type).size()));
    for (int parameter : std::exchange(inst.attributes.indices, {}))
      for (int leaf = starts[parameter]; leaf < starts[parameter + 1]; ++leaf) inst.attributes.indices.push_back(leaf);
    if (inst.attributes.text == "series") return flattenColumns(inst, 1, inst.operands.back(), builder);
    flattenLists(inst, builder);
  }

  /// The results from `first` on are arrays, which the instruction now gives as an array for each leaf of their
  /// elements. `count` is the length of an array whose elements have no leaves.
  void flattenColumns(Inst& inst, size_t first, Value* count, Builder& builder) {
    Values arrays(inst.results.begin() + static_cast<ptrdiff_t>(first), inst.results.end());
    inst.results.resize(first);
    flattenLists(inst, builder);
    for (Value* array : arrays) {
      Type element = array->type.element();
      Values columns;
      for (const Leaf& leaf : table.leaves(element))
        columns.push_back(function.addResult(inst, Type::array(leaf.type)));
      if (element.isAggregate())
        columns = {zip(element, columns, columns.empty() ? leavesOf(count)[0] : builder.count(columns[0]), builder)};
      replace(array, std::move(columns));
    }
  }

  Value* zip(Type element, const Values& columns, Value* count, Builder& builder) {
    Values empty{builder.value(Op::ArrayAllocate, {count}, flatType(Type::array(element)))};
    return builder.forLoop(builder.integer(0), count, empty, [&](Builder& body, Value* index, Values array) {
      for (size_t i = 0; i < columns.size(); ++i)
        array[0] = body.update(array[0], joined({indexStep}, table.leaves(element)[i].path), {&index, 1},
                               body.elementAt(columns[i], index), Initializes);
      return array;
    })[0];
  }

  Function& function;
  LeafTable& table;
  ValueTable<std::optional<Values>> replacements;
  bool changed = false;
};

bool flattenGlobals(Module& module, LeafTable& table) {
  bool changed = false;
  for (const Global& global : std::exchange(module.globals, {})) {
    changed |= !table.isFlat(global.type);
    const std::vector<Leaf>& layout = table.leaves(global.type);
    for (size_t i = 0; i < layout.size(); ++i) {
      Global& leaf = module.globals.emplace_back(global);
      leaf.name = leafGlobalName(global.name, global.type, i);
      leaf.type = layout[i].type;
    }
  }
  return changed;
}

/// Reports the first type that cannot be flattened, at a place in the user's code if there is one.
bool checkTypes(const Module& module, Diagnostics& diagnostics) {
  EndlessTypeFinder finder;
  Type endless;
  Location place;
  auto check = [&](Type type, Location location) {
    if (place) return;
    if (Type found = finder.find(type)) {
      endless = found;
      place = location;
    }
  };
  for (const Function* function : module.functions()) {
    check(function->type(), function->location);
    walk(*function, [&](const Inst& inst) {
      for (const Value* result : inst.results) check(result->type, inst.location);
    });
  }
  for (const Global& global : module.globals) check(global.type, {});
  if (endless) diagnostics.error(place, FunctionTypeHoldsItself, endless.name());
  return !endless;
}

} // namespace

bool flatten(Module& module, PassContext& context) {
  if (!requireStructured(module, "flatten", context.diagnostics) || !checkTypes(module, context.diagnostics))
    return false;
  LeafTable table;
  bool changed = flattenGlobals(module, table);
  for (Function* function : module.functions()) changed |= FunctionFlattener(*function, table).run();
  return changed;
}

} // namespace talus
