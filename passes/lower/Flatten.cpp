// Replaces each tuple, struct and enum by its leaves: the scalars, arrays and functions that it is made of.
//
//   func @f(%s: $M.Spring) -> (Double) {          func @f(%"s.k": Double, %"s.points": [Double]) -> (Double) {
//     %x = extract %s.1[%i] : Double         =>     %x = extract %"s.points"[%i] : Double
//
// An array's elements stay aggregates, and are read and written leaf by leaf. A value whose type does not change
// stays as it is. The module must be specialized and structured.
#include "ir/Builder.h"
#include "ir/FlatTypes.h"
#include "ir/PackedEnums.h"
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

TALUS_DIAGNOSTIC(TypeIsTooWide, "'{}' holds more than {} numbers and other values; keep them in an array");

std::string leafGlobalName(std::string_view global, Type type, size_t leaf) {
  return type.isAggregate() ? format("{}.${}", global, leaf) : std::string(global);
}

Indices joinedPath(Indices path, const Indices& rest) {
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
    case Op::Aggregate: return flattenAggregate(inst, builder);
    case Op::Extract:
    case Op::Update:
    case Op::Take: return flattenAccess(inst, builder);
    case Op::ArrayLiteral:
    case Op::ArrayRepeat:
    case Op::ArrayAppend: return flattenWithElements(inst, builder);
    case Op::Default:
    case Op::Select:
    case Op::WithoutDerivative:
    case Op::Copy:
    case Op::GlobalGet: return repeatForEachLeaf(inst, inst.result()->type, builder);
    case Op::Destroy: return repeatForEachLeaf(inst, inst.as<op::Destroy>().value->type, builder);
    case Op::GlobalSet: return repeatForEachLeaf(inst, inst.as<op::GlobalSet>().value->type, builder);
    case Op::IsConstant: return flattenConstantTest(inst, builder);
    case Op::ParallelMap:
    case Op::LaneMap: return flattenColumns(inst, 0, inst.as<op::AnyMap>().count, builder);
    case Op::Jvp: return flattenLists(withWrtOfLeaves<op::Jvp>(inst), builder);
    case Op::Vjp: return flattenLists(withWrtOfLeaves<op::Vjp>(inst), builder);
    case Op::Trace: return flattenLists(withWrtOfLeaves<op::Trace>(inst), builder);
    case Op::TapedApply: return flattenLists(withWrtOfLeaves<op::TapedApply>(inst), builder);
    case Op::TapedVjp: return flattenLists(withWrtOfLeaves<op::TapedVjp>(inst), builder);
    case Op::CanDifferentiate: return flattenLists(withWrtOfLeaves<op::CanDifferentiate>(inst), builder);
    case Op::TaylorSeries: return flattenSeries(withWrtOfLeaves<op::TaylorSeries>(inst), builder);
    // These take and give lists of values, in which leaves can stand for an aggregate.
    case CHECK_OPS:
    case TAPE_OPS:
    case Op::Closure:
    case Op::Apply:
    case Op::WithRule:
    case Op::If:
    case Op::For:
    case Op::While:
    case Op::Yield:
    case Op::Return:
    // These take and give no aggregate, though the type of a function or of an array of functions may change.
    case SCALAR_OPS:
    case LANE_OPS:
    case LANE_STORAGE_OPS:
    case Op::Constant:
    case Op::ArrayAllocate:
    case Op::ArrayCount:
    case Op::ArrayDropLast:
    case Op::MatrixProduct:
    case Op::FunctionRef:
    case Op::IsUndifferentiated:
    case Op::WitnessFunction:
    case Op::MakeDifferentiable:
    case Op::DifferentiableFunction:
    case Op::DifferentiableFunctionExtract:
    case Op::Checkpoint:
    case Op::BeginMute:
    case Op::EndMute:
    // Earlier passes have removed these.
    case RAW_OPS: return flattenLists(inst, builder);
    }
  }

  /// Puts the leaves of each operand and result in its place.
  void flattenLists(Inst& inst, Builder& builder) {
    inst.operands = leavesOf(inst.operands);
    finish(inst, builder);
  }

  /// Flattens the regions and results of an instruction whose operands are done, and puts it back.
  void finish(Inst& inst, Builder& builder) {
    for (const Region& region : inst.regions) flattenBlock(*region.front());
    expand(inst.results, [&](Type type) { return function.addResult(inst, type); });
    builder.insert(inst);
  }

  /// For an instruction that passes on a value of `type` as a whole. Each copy gets one leaf of the operands of that
  /// type, and all of any other operand, such as the condition of a `select`.
  void repeatForEachLeaf(const Inst& inst, Type type, Builder& builder) {
    changed = true;
    std::vector<Values> leavesByOperand;
    for (Value* operand : inst.operands) leavesByOperand.push_back(leavesOf(operand));
    const std::vector<Leaf>& layout = table.leaves(type);
    Values results;
    for (size_t leaf = 0; leaf < layout.size(); ++leaf) {
      Values operands;
      for (size_t i = 0; i < inst.operands.size(); ++i)
        operands.push_back(leavesByOperand[i][inst.operands[i]->type == type ? leaf : 0]);
      Inst& copy = *builder.create(inst.withOperands(std::move(operands)));
      if (auto get = copy.match<op::GlobalGet>())
        copy.set(&op::GlobalGet::global, leafGlobalName(get->global, type, leaf));
      if (auto set = copy.match<op::GlobalSet>())
        copy.set(&op::GlobalSet::global, leafGlobalName(set->global, type, leaf));
      if (!inst.results.empty()) results.push_back(function.addResult(copy, layout[leaf].type));
    }
    if (!inst.results.empty()) replace(inst.result(), std::move(results));
  }

  /// The slots of a packed enum get the payload that its tag names.
  void flattenAggregate(const Inst& inst, Builder& builder) {
    ValueSpan fields = inst.as<op::Aggregate>().fields;
    const Packing* packing = packingOf(inst.result()->type);
    if (!packing) return replace(inst.result(), leavesOf(fields));
    Value* tag = leavesOf(fields[tagField])[0];
    Values leaves{tag};
    for (const Leaf& slot : std::span(table.leaves(inst.result()->type)).subspan(1))
      leaves.push_back(builder.defaultOf(slot.type));
    for (size_t field = firstPayloadField; field < fields.size(); ++field) {
      const std::vector<int>& places = packing->places[field];
      if (places.empty() || fields[field]->definedBy(Op::Default)) continue;
      Values earlier;
      for (int place : places) earlier.push_back(leaves[place]);
      Value* isPresent =
          builder.compare(Op::Equal, tag, builder.integer(static_cast<int64_t>(field - firstPayloadField)));
      Values chosen = builder.ifThenElse(
          isPresent, [&](Builder&) { return leavesOf(fields[field]); }, [&](Builder&) { return earlier; });
      for (size_t i = 0; i < places.size(); ++i) leaves[places[i]] = chosen[i];
    }
    replace(inst.result(), std::move(leaves));
  }

  /// It asks about the first leaf, which for an enum is the tag.
  void flattenConstantTest(Inst& inst, Builder& builder) {
    Values leaves = leavesOf(inst.as<op::IsConstant>().operand);
    if (leaves.empty()) return replace(inst.result(), {builder.boolean(true)});
    inst.set(&op::IsConstant::operand, leaves.front());
    finish(inst, builder);
  }

  /// Puts an array's element together from the front of `leaves`.
  static Value* assemble(Type type, ValueSpan& leaves, Builder& builder) {
    if (!type.isAggregate()) return std::exchange(leaves, leaves.subspan(1)).front();
    Values fields;
    for (Type field : type.fields()) fields.push_back(assemble(field, leaves, builder));
    return builder.value(op::Aggregate{fields}, type);
  }

  /// For an instruction that puts elements into an array. Each operand stays one value, so an aggregate is rebuilt.
  void flattenWithElements(Inst& inst, Builder& builder) {
    for (Value*& operand : inst.operands) {
      Values leaves = leavesOf(operand);
      ValueSpan rest = leaves;
      operand = assemble(flatType(operand->type), rest, builder);
    }
    finish(inst, builder);
  }

  /// Removes the steps before the path's first subscript, and gives them.
  static op::Path takeFields(op::Path& path) {
    auto count = static_cast<size_t>(std::ranges::find(path, indexStep) - path.begin());
    return std::exchange(path, path.subspan(count)).first(count);
  }

  /// The path in the flat array to each leaf of the part at `path`, which is empty or starts with a subscript.
  std::vector<Indices> pathsInArray(Type array, op::Path path) {
    if (path.empty()) return {};
    path = path.subspan(1);
    op::Path fields = takeFields(path);
    std::vector<Indices> paths;
    for (int position : table.leavesAt(array.element(), fields))
      paths.push_back(joinedPath({indexStep}, table.leaves(array.element())[position].path));
    if (path.empty()) return paths;
    std::vector<Indices> inner = pathsInArray(typeAtPath(array.element(), fields), path);
    for (Indices& each : inner) each = joinedPath(paths.front(), each);
    return inner;
  }

  /// The fields before the path's first subscript choose among the leaves of the base. With no subscript, those leaves
  /// are the part. With one, they lead to an array, in which each leaf of the part gets an access of its own.
  void flattenAccess(const Inst& inst, Builder& builder) {
    Access access(inst);
    op::Path rest = access.path;
    op::Path fields = takeFields(rest);
    Indices holders = table.leavesAt(access.base->type, fields);
    std::vector<Indices> paths = pathsInArray(typeAtPath(access.base->type, fields), rest);
    Values subscripts = leavesOf(access.subscripts);
    Values base = leavesOf(access.base);
    const std::vector<Leaf>& layout = table.leaves(access.element->type);
    Values part = inst.op == Op::Update ? leavesOf(access.element) : Values(layout.size());
    for (size_t i = 0; i < layout.size(); ++i) {
      Value*& holder = base[holders[rest.empty() ? i : 0]];
      Indices path = rest.empty() ? Indices() : paths[i];
      if (inst.op == Op::Update) {
        holder = builder.update(holder, path, subscripts, part[i], inst.flags);
      } else if (inst.op == Op::Extract || layout[i].type.isTrivial()) {
        part[i] = builder.extract(holder, path, subscripts);
      } else if (path.empty()) {
        part[i] = std::exchange(holder, builder.defaultOf(layout[i].type));
      } else {
        Builder::Taken taken = builder.take(holder, path, subscripts);
        holder = taken.rest;
        part[i] = taken.part;
      }
    }
    if (inst.op != Op::Extract) replace(inst.result(), std::move(base));
    if (inst.op != Op::Update) replace(access.element, std::move(part));
  }

  /// Makes `wrt` list the leaves of the parameters that it listed.
  template <class Derivative> Inst& withWrtOfLeaves(Inst& inst) {
    auto derivative = inst.as<Derivative>();
    Indices starts{0};
    for (const Parameter& parameter : derivative.callee->type.parameters())
      starts.push_back(starts.back() + static_cast<int>(table.leaves(parameter.type).size()));
    Indices wrt;
    for (int parameter : derivative.wrt)
      for (int leaf = starts[parameter]; leaf < starts[parameter + 1]; ++leaf) wrt.push_back(leaf);
    inst.set(&Derivative::wrt, wrt);
    return inst;
  }

  void flattenSeries(Inst& inst, Builder& builder) {
    auto series = inst.as<op::TaylorSeries>();
    flattenColumns(inst, series.callee->type.results().size(), series.order, builder);
  }

  /// For an instruction whose results from `first` on collect a callee's results in arrays. The flattened callee
  /// gives leaves, so the instruction gives an array for each leaf, and a loop zips those into the array that it gave.
  /// `count` is the length of the arrays, which is needed where an element has no leaves.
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
    Values empty{builder.allocate(flatType(Type::array(element)), count)};
    return builder.forLoop(builder.integer(0), count, empty, [&](Builder& body, Value* index, Values array) {
      for (size_t i = 0; i < columns.size(); ++i)
        array[0] = body.update(array[0], joinedPath({indexStep}, table.leaves(element)[i].path), {&index, 1},
                               body.elementAt(columns[i], index), Initializes);
      return array;
    })[0];
  }

  Function& function;
  LeafTable& table;
  /// The leaves of each value that has been replaced.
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
  WideTypeFinder wideFinder;
  Type endless;
  Type wide;
  Location place;
  auto check = [&](Type type, Location location) {
    if (place) return;
    if (Type found = finder.find(type))
      endless = found;
    else if (Type tooWide = wideFinder.find(type))
      wide = tooWide;
    else
      return;
    place = location;
  };
  for (const Function* function : module.functions()) {
    check(function->type(), function->location);
    walk(*function, [&](const Inst& inst) {
      for (const Value* result : inst.results) check(result->type, inst.location);
    });
  }
  for (const Global& global : module.globals) check(global.type, {});
  if (endless)
    diagnostics.error(place, FunctionTypeHoldsItself, endless.name());
  else if (wide)
    diagnostics.error(place, TypeIsTooWide, wide.is(TypeKind::Nominal) ? wide.name() : "a tuple", mostLeaves);
  return !endless && !wide;
}

} // namespace

bool flatten(Module& module, PassContext& context) {
  if (!requireStructured(module, pass::flatten, context.diagnostics) || !checkTypes(module, context.diagnostics))
    return false;
  LeafTable table;
  bool changed = flattenGlobals(module, table);
  for (Function* function : module.functions()) changed |= FunctionFlattener(*function, table).run();
  return changed;
}

} // namespace talus
