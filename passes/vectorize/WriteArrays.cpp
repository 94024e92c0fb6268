// Arrays in lanes. One that the whole loop has stays as it is, and each lane reaches into it. One that a pass makes for
// itself becomes an array of lanes, in which one subscript serves the whole group.
#include "ir/Scalars.h"
#include "passes/vectorize/LaneWriter.h"

namespace talus::vectorize {
namespace {

bool anyHasLanes(ValueSpan values) {
  return std::ranges::any_of(values, [](const Value* value) { return value->type.is(TypeKind::Lanes); });
}

} // namespace

bool LaneWriter::isPartOfAddition(const Inst& inst) const {
  if (inst.op != Op::Extract && inst.op != Op::Add && inst.op != Op::Subtract) return false;
  auto onlyUser = [&](const Inst* step) -> const Inst* {
    return step && step->results.size() == 1 && uses.count(step->result()) == 1 ? uses.of(step->result()).front().user
                                                                                : nullptr;
  };
  const Inst* update = onlyUser(inst.op == Op::Extract ? onlyUser(&inst) : &inst);
  std::optional<Addition> addition = update ? additionBy(*update, uses) : std::nullopt;
  return addition && (addition->read == &inst || addition->sum == &inst) && variance.sharedArrayOf(update->result());
}

LaneWriter::Row LaneWriter::rowOf(const Inst& access) const {
  Access fields(access);
  Row row = rows.lookup(fields.base);
  if (!row.array)
    row.array = fields.base;
  else if (outdated.contains(row.array))
    refuse("it reads a row of an array that it has changed since", access);
  row.path.insert(row.path.end(), fields.path.begin(), fields.path.end());
  append(row.subscripts, written(fields.subscripts));
  return row;
}

void LaneWriter::writeExtract(Builder& builder, const Inst& inst) {
  Row row = rowOf(inst);
  Value* result = inst.result();
  if (!anyHasLanes(row.subscripts)) {
    extents[result] = {depth};
    return define(result, builder.extract(written(row.array), row.path, row.subscripts));
  }
  if (result->type.isArray()) return void(rows[result] = std::move(row));
  if (!isScalar(result->type)) refuse("each pass reads text or a function of its own", inst);
  define(result, builder.value(op::LaneExtract{{written(row.array), row.path, row.subscripts, maskOperand()}},
                               wideTypeOf(result)));
}

/// Null if they are not known.
Value* LaneWriter::countsOf(Builder& builder, Value* original) {
  if (Row row = rows.lookup(original); row.array) {
    if (outdated.contains(row.array)) return nullptr;
    return builder.value(op::LaneCount{{written(row.array), row.path, row.subscripts, maskOperand()}},
                         Type::lanes(Type::integer(), width));
  }
  Extent extent = extents.lookup(original);
  return extent.isEven() ? splat(builder, builder.count(written(original))) : extent.isKnown ? extent.counts : nullptr;
}

void LaneWriter::writeCount(Builder& builder, const Inst& inst) {
  Value* counts = countsOf(builder, inst.as<op::ArrayCount>().array);
  if (!counts) refuse("the arrays of its passes differ in length", inst);
  define(inst.result(), counts);
}

Value* LaneWriter::longestOf(Builder& builder, Value* counts) const {
  return extremeOf(builder, MathFunction::Max, unlessMasked(builder, counts, builder.integer(0)));
}

/// For a row that is changed or handed on, which scalar code would copy too.
Value* LaneWriter::copyRow(Builder& builder, Value* original) {
  Value* counts = countsOf(builder, original);
  if (!counts || !isScalar(original->type.element())) refuse("each pass copies a part of an array", *original->def);
  Row row = rows.lookup(original);
  row.path.push_back(indexStep);
  Type type = wideTypeOf(original);
  Value* longest = longestOf(builder, counts);
  Value* room = builder.allocate(type, longest);
  extents[original] = {depth, counts};
  return builder
      .forLoop(builder.integer(0), longest, {&room, 1},
               [&](Builder& inner, Value* index, const Values& carried) {
                 Value* isInside = masked(inner, inner.compare(Op::Less, splat(inner, index), counts));
                 Value* element = inner.value(
                     op::LaneExtract{{written(row.array), row.path, joined(row.subscripts, {&index, 1}), isInside}},
                     type.element());
                 return Values{inner.withElement(carried.front(), index, element, Initializes)};
               })
      .front();
}

/// Calls `set` for each scalar of the element. Flattening has left no aggregate but those that are made for an array.
Value* LaneWriter::setLeaves(Builder& builder, Value* array, Indices path, Value* element,
                             FunctionRef<Value*(Value*, const Indices&, Value*)> set) {
  if (!element->type.isAggregate()) return set(array, path, wide(builder, element));
  auto aggregate = element->match<op::Aggregate>();
  if (!aggregate && !element->definedBy(Op::Default)) throw Refusal{"it stores a struct that it has not made itself"};
  path.push_back(0);
  for (Type field : element->type.fields()) {
    array = setLeaves(builder, array, path, aggregate ? aggregate->fields[path.back()] : builder.defaultOf(field), set);
    ++path.back();
  }
  return array;
}

/// Reads for all the updates that directly follow each other, so that the reads form runs, and so do the writes.
void LaneWriter::readReplaced(Builder& builder, const Inst& first) {
  Value* array = written(Access(first).base);
  for (const Inst* update = &first; update;) {
    Access access(*update);
    auto read = [&](auto& self, const Indices& path) -> void {
      Type type = typeAtPath(array->type, path);
      if (isScalar(type))
        replaced[{update, path}] = builder.value(
            op::LaneExtract{{array, path, written(access.subscripts), maskOperand()}}, Type::lanes(type, width));
      for (size_t field = 0; type.isAggregate() && field < type.fields().size(); ++field) {
        Indices longer = path;
        longer.push_back(static_cast<int>(field));
        self(self, longer);
      }
    };
    read(read, access.path);
    std::span<const UseSite> later = uses.of(update->result());
    unsigned position = std::ranges::find(uses.of(access.base), update, &UseSite::user)->position;
    bool follows = later.size() == 1 && later[0].user->op == Op::Update && later[0].position == position + 1 &&
                   !additionBy(*later[0].user, uses);
    // Its subscripts may be those of a later phase.
    update = follows && std::ranges::all_of(
                            Access(*later[0].user).subscripts,
                            [&](Value* subscript) { return !variance.varies(subscript) || copies.lookup(subscript); })
                 ? later[0].user
                 : nullptr;
  }
}

// A lane that is not committed runs again in the next group. So it must add nothing, and leave what it will then read.
void LaneWriter::writeSharedUpdate(Builder& builder, const Inst& inst) {
  Access access(inst);
  Values subscripts = written(access.subscripts);
  Value* array = written(access.base);
  outdated.insert(access.base);
  if (std::optional<Addition> addition = additionBy(inst, uses)) {
    Value* addend = wide(builder, addition->addend);
    if (addition->sum->op == Op::Subtract) addend = builder.unary(Op::Negate, addend);
    if (committed) addend = builder.select(committed, addend, splat(builder, builder.defaultOf(access.element->type)));
    return define(inst.result(),
                  builder.value(op::LaneAdd{{array, access.path, subscripts, addend, maskOperand()}}, array->type));
  }
  bool keepsOthers = committed && variance.sharedArrayOf(access.base)->isRead;
  auto isReadAlready = [&](const auto& entry) { return entry.first.first == &inst; };
  if (keepsOthers && std::ranges::none_of(replaced, isReadAlready)) readReplaced(builder, inst);
  auto set = [&](Value* base, const Indices& path, Value* lanes) {
    if (!isScalar(lanes->type.element())) refuse("it stores something other than numbers", inst);
    if (keepsOthers) lanes = builder.select(committed, lanes, replaced.extract({&inst, path}).mapped());
    return builder.value(op::LaneUpdate{{base, path, subscripts, lanes, maskOperand()}}, base->type);
  };
  define(inst.result(), setLeaves(builder, array, access.path, access.element, set));
}

void LaneWriter::writeLocalUpdate(Builder& builder, const Inst& inst) {
  Access access(inst);
  if (!access.element->type.isTrivial()) return writeWholeArrays(builder, inst);
  Value* array = wide(builder, access.base);
  Extent extent = extents[inst.result()] = extents.lookup(access.base);
  Values subscripts = written(access.subscripts);
  auto set = [&](Value* base, const Indices& path, Value* lanes) {
    if (anyHasLanes(subscripts))
      return builder.value(op::LaneUpdate{{base, path, subscripts, lanes, maskOperand()}}, base->type);
    if (extent.depth >= depth) return builder.update(base, path, subscripts, lanes, inst.flags & Initializes);
    return builder.update(base, path, subscripts, builder.select(mask, lanes, builder.extract(base, path, subscripts)));
  };
  define(inst.result(), setLeaves(builder, array, access.path, access.element, set));
}

void LaneWriter::writeNewArray(Builder& builder, const Inst& inst) {
  auto repeat = inst.match<op::ArrayRepeat>();
  Value* requested = repeat ? repeat->count : inst.as<op::ArrayAllocate>().count;
  Value* counts = variance.varies(requested) ? written(requested) : nullptr;
  Value* count = counts ? longestOf(builder, counts) : written(requested);
  Type type = wideTypeOf(inst.result());
  define(inst.result(), repeat ? builder.repeat(wide(builder, repeat->element), count) : builder.allocate(type, count));
  if (repeat && !extents.lookup(repeat->element).isEven()) refuse("the arrays of its passes differ in length", inst);
  extents[inst.result()] = {depth, counts};
}

/// For what makes or moves arrays whole. It must do the same in each lane that has them.
void LaneWriter::writeWholeArrays(Builder& builder, const Inst& inst) {
  bool changesArray = inst.op != Op::Aggregate && inst.op != Op::ArrayLiteral;
  ValueSpan subscripts = isAccess(inst) ? Access(inst).subscripts : ValueSpan();
  Values operands;
  for (size_t i = 0; i < inst.operands.size(); ++i) {
    Value* operand = inst.operands[i];
    bool isSubscript = i > 0 && i <= subscripts.size();
    operands.push_back(isSubscript ? written(operand) : wide(builder, operand));
    Extent extent = extents.lookup(operand);
    bool isPartial = i == 0 && changesArray && extent.depth < depth;
    if (!extent.isEven() || isPartial || (isSubscript && variance.varies(operand)))
      refuse("the arrays of its passes differ in shape", inst);
  }
  Inst* copy = builder.create(inst.withOperands(std::move(operands)));
  for (const Value* result : inst.results) {
    define(result, builder.function->addResult(*copy, wideTypeOf(result)));
    extents[result] = {depth};
  }
}

Value* LaneWriter::blend(Builder& builder, Value* condition, Value* ifTrue, Value* ifFalse, const Inst& inst) {
  if (ifTrue->type.is(TypeKind::Lanes)) return builder.select(condition, ifTrue, ifFalse);
  if (!ifTrue->type.isArray() || !ifTrue->type.element().is(TypeKind::Lanes))
    refuse("each pass chooses an array of its own", inst);
  Value* zero = builder.integer(0);
  Value* trueCount = builder.count(ifTrue);
  Value* falseCount = builder.count(ifFalse);
  Values result{builder.allocate(ifTrue->type, greaterOf(builder, trueCount, falseCount))};
  result = builder.forLoop(zero, falseCount, result, [&](Builder& inner, Value* index, const Values& carried) {
    return Values{inner.withElement(carried.front(), index, inner.elementAt(ifFalse, index), Initializes)};
  });
  result = builder.forLoop(zero, trueCount, result, [&](Builder& inner, Value* index, const Values& carried) {
    Value* chosen = inner.elementAt(ifTrue, index);
    chosen = inner.select(condition, chosen, inner.elementAt(carried.front(), index));
    return Values{inner.withElement(carried.front(), index, chosen)};
  });
  return result.front();
}

} // namespace talus::vectorize
