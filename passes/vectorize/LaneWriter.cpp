#include "passes/vectorize/LaneWriter.h"

#include "ir/Cloner.h"
#include "ir/Scalars.h"
#include "passes/lanes/Widening.h"
#include "support/Format.h"

namespace talus::vectorize {

void LaneWriter::refuse(std::string_view what, const Inst& inst) {
  throw Refusal{format("{}{}", what, onLineOf(inst))};
}

Type LaneWriter::wideTypeOf(const Value* value) const {
  Type type = wideType(value->type, width);
  if (!type)
    throw Refusal{"each pass has text, a function or a tree of its own" + (value->def ? onLineOf(*value->def) : "")};
  return type;
}

Value* LaneWriter::written(Value* original) const {
  Value* copy = copies.lookup(original);
  return copy ? copy : original;
}

Values LaneWriter::written(ValueSpan originals) const {
  Values values;
  for (Value* original : originals) values.push_back(written(original));
  return values;
}

Value* LaneWriter::wide(Builder& builder, Value* original) {
  if (rows.lookup(original).array) return copyRow(builder, original);
  if (Value* changed = widened.lookup(original)) return changed;
  return lanes::widen(builder, written(original), wideTypeOf(original));
}

Value* LaneWriter::inLane(Builder& builder, Value* original, Value* lane) {
  if (!variance.varies(original)) return written(original);
  auto narrowed = [&](Value* value, Type type) { return lanes::narrow(builder, value, lane, type); };
  if (Row row = rows.lookup(original); row.array && !variance.varies(row.array)) {
    for (Value*& subscript : row.subscripts) subscript = narrowed(subscript, Type::integer());
    return builder.extract(written(row.array), row.path, row.subscripts);
  }
  if (!original->type.isArray()) {
    if (original->type.isAggregate()) throw Refusal{"it keeps a struct of each pass in order"};
    return narrowed(written(original), original->type);
  }
  Value* lanes = wide(builder, original);
  Extent extent = extents.lookup(original);
  if (!extent.isKnown) throw Refusal{"the arrays of its passes differ in length"};
  if (!extent.counts) return narrowed(lanes, original->type);
  return lanes::narrowFirst(builder, lanes, narrowed(extent.counts, Type::integer()), lane, original->type);
}

Value* LaneWriter::splat(Builder& builder, Value* scalar) const {
  return builder.value(op::LaneSplat{{scalar}}, Type::lanes(scalar->type, width));
}

Value* LaneWriter::laneIndices(Builder& builder) const {
  return builder.value(op::LaneIndices{}, Type::lanes(Type::integer(), width));
}

Value* LaneWriter::masked(Builder& builder, Value* condition) const {
  return mask ? builder.binary(Op::And, mask, condition) : condition;
}

Value* LaneWriter::unlessMasked(Builder& builder, Value* lanes, Value* otherwise) const {
  return mask ? builder.select(mask, lanes, splat(builder, otherwise)) : lanes;
}

Value* LaneWriter::extremeOf(Builder& builder, MathFunction function, Value* lanes) const {
  return builder.value(op::LaneExtreme{function, lanes}, lanes->type.element());
}

void LaneWriter::write(Builder& builder, const Block& block) {
  for (const Inst* inst : block.insts)
    if (inst->op != Op::Yield) write(builder, *inst);
}

void LaneWriter::write(Builder& builder, const Inst& inst) {
  builder.location = inst.location;
  builder.flags = inst.flags & modeFlags;
  if (inst.op == Op::If) return writeIf(builder, inst);
  if (isLoop(inst)) return writeLoop(builder, inst);
  if (inst.op == Op::TapeAllocate) return writeTapeAllocate(builder, inst);
  if (inst.op == Op::TapeStore || inst.op == Op::TapeLoad) return writeTapeAccess(builder, inst);
  if (isPartOfAddition(inst)) return;
  if (inst.op == Op::Update && variance.sharedArrayOf(inst.result())) return writeSharedUpdate(builder, inst);
  if (const Inst* loop = variance.stepCountedBy(inst)) {
    Value* step = steps.lookup(Loop(*loop).index);
    return define(inst.result(), variance.varies(inst.result()) ? splat(builder, step) : step);
  }
  // A check of one value for all lanes may have been merged too.
  bool isUniform = !variance.anyVaries(inst.operands) && !variance.anyVaries(inst.results);
  if (isUniform && (inst.op != Op::CheckIndex || !findFirstFault)) return writeUniform(builder, inst);

  switch (inst.op) {
  case SCALAR_OPS:
  case Op::Select: return writeArithmetic(builder, inst);
  case Op::Extract: return writeExtract(builder, inst);
  case Op::Update: return writeLocalUpdate(builder, inst);
  case Op::ArrayCount: return writeCount(builder, inst);
  case Op::ArrayAllocate:
  case Op::ArrayRepeat: return writeNewArray(builder, inst);
  case Op::Aggregate:
  case Op::ArrayLiteral:
  case Op::ArrayAppend:
  case Op::ArrayDropLast:
  case Op::Take: return writeWholeArrays(builder, inst);
  case Op::Check:
  case Op::StaticCheck:
    return stopIf(builder, builder.unary(Op::Not, wide(builder, inst.as<op::AnyCheck>().condition)), inst);
  case Op::CheckIndex: {
    auto check = inst.as<op::CheckIndex>();
    auto operand = [&](Value* value) { return isUniform ? written(value) : wide(builder, value); };
    Value* index = operand(check.index);
    Value* zero = builder.integer(0);
    Value* isBelow = builder.compare(Op::Less, index, isUniform ? zero : splat(builder, zero));
    Value* isAbove = builder.compare(Op::LessEqual, operand(check.count), index);
    return stopIf(builder, builder.binary(Op::Or, isBelow, isAbove), inst);
  }
  // To leave a loop scalar is always right, so an instruction that is new needs no case here.
  default: refuse("it does something that has no form in lanes", inst);
  }
}

void LaneWriter::writeUniform(Builder& builder, const Inst& inst) {
  Inst* copy = builder.create(inst.withOperands(written(inst.operands)), typesOf(inst.results));
  for (const Value* result : inst.results) {
    define(result, copy->results[result->index]);
    if (result->type.isArray()) extents[result] = {depth};
  }
}

void LaneWriter::writeArithmetic(Builder& builder, const Inst& inst) {
  Value* result = inst.result();
  if (!result->type.isTrivial() || result->type.isAggregate()) refuse("each pass chooses an array of its own", inst);
  Values operands;
  for (Value* operand : inst.operands) operands.push_back(wide(builder, operand));
  // What a masked lane holds is arbitrary. It must not be a divisor of 0, nor send the math library on a slow path.
  if ((inst.op == Op::Divide || inst.op == Op::Remainder) && result->type.is(TypeKind::Int) && !canSpeculate(inst))
    operands.back() = unlessMasked(builder, operands.back(), builder.integer(1));
  if (isSlowMath(inst)) {
    double harmless = inst.as<op::Math>().function == MathFunction::Acosh ? 2 : 0.5;
    for (size_t i = 0; i < operands.size(); ++i)
      if (variance.varies(inst.operands[i]))
        operands[i] = unlessMasked(builder, operands[i], builder.real(result->type, harmless));
  }
  Value* lanes = builder.value(inst.withOperands(std::move(operands)), wideTypeOf(result));
  lanes->name = result->name;
  define(result, lanes);
}

void LaneWriter::stopIf(Builder& builder, Value* fails, const Inst& inst) {
  bool hasLanes = fails->type.is(TypeKind::Lanes);
  if (hasLanes) fails = masked(builder, fails);
  auto stop = [&](Builder& cold) {
    if (findFirstFault) {
      findFirstFault(cold);
    } else {
      Value* lane = cold.integer(width - 1);
      if (hasLanes) lane = extremeOf(cold, MathFunction::Min, cold.select(fails, laneIndices(cold), splat(cold, lane)));
      Cloner cloner;
      for (Value* value : freeValues(inst)) cloner.map(value, inLane(cold, value, lane));
      cloner.clone(cold, inst);
    }
    cold.check(cold.boolean(false), "a check failed in one lane");
    return Values();
  };
  builder.ifThenElse(hasLanes ? builder.value(op::LaneAny{{fails}}, Type::boolean()) : fails, stop,
                     [](Builder&) { return Values(); });
}

void LaneWriter::writeTapeAllocate(Builder& builder, const Inst& inst) {
  auto allocation = inst.as<op::TapeAllocate>();
  if (variance.hasOwnRecords(allocation.layout)) {
    Value* counts = unlessMasked(builder, wide(builder, allocation.count), builder.integer(0));
    return define(inst.result(), builder.value(op::LaneTapeAllocate{counts, allocation.layout, allocation.fields},
                                               wideTypeOf(inst.result())));
  }
  std::vector<Type> fields = allocation.fields;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (variance.fieldVaries(allocation.layout, i)) fields[i] = wideType(fields[i], width);
    if (!fields[i]) refuse("each pass stores text, a function or a tree of its own", inst);
  }
  Value* count = written(allocation.count);
  if (variance.varies(allocation.count)) count = longestOf(builder, count);
  define(inst.result(), builder.value(op::TapeAllocate{count, allocation.layout, fields}, Type::tape()));
}

void LaneWriter::writeTapeAccess(Builder& builder, const Inst& inst) {
  TapeAccess access(inst);
  bool isOwn = variance.hasOwnRecords(access.layout);
  Values stored;
  std::vector<Type> loaded;
  for (size_t i = 0; i < access.record.size(); ++i) {
    Value* field = access.record[i];
    if (isOwn && !wideTypeOf(field).is(TypeKind::Lanes))
      refuse("the reverse sweep needs whole arrays of each pass", inst);
    if (inst.op == Op::TapeLoad) {
      loaded.push_back(typeOf(field));
      extents[field] = {.depth = depth, .isKnown = !hasStoredUnevenArray};
      continue;
    }
    stored.push_back(isOwn || variance.fieldVaries(access.layout, i) ? wide(builder, field) : written(field));
    hasStoredUnevenArray |= !extents.lookup(field).isEven();
  }
  Value* tape = written(access.tape);
  Value* index = written(access.index);
  if (inst.op == Op::TapeStore) {
    builder.create(isOwn ? Operation(op::LaneTapeStore{tape, index, stored, maskOperand(), access.layout})
                         : Operation(op::TapeStore{tape, index, stored, access.layout}));
    return;
  }
  Inst* load = builder.create(isOwn ? Operation(op::LaneTapeLoad{tape, index, maskOperand(), access.layout})
                                    : Operation(op::TapeLoad{tape, index, access.layout}),
                              loaded);
  for (const Value* field : inst.results) define(field, load->results[field->index]);
}

} // namespace talus::vectorize
