#include "ir/Builder.h"

namespace talus {
namespace {

std::optional<Literal> literalOf(const Value* value) {
  if (value->definedBy(Op::Constant)) return value->def->as<op::Constant>().value;
  return value->definedBy(Op::Default) ? std::optional(Literal()) : std::nullopt;
}

} // namespace

Builder Builder::at(Block& other, size_t staying) const {
  Builder builder = *this;
  builder.block = &other;
  builder.following = staying;
  return builder;
}

void Builder::insert(Inst& inst) { block->insts.insert(block->insts.end() - static_cast<ptrdiff_t>(following), &inst); }

void Builder::insert(std::span<Inst* const> insts) {
  block->insts.insert(block->insts.end() - static_cast<ptrdiff_t>(following), insts.begin(), insts.end());
}

Inst* Builder::create(Operation operation, const std::vector<Type>& results) {
  operation.flags |= flags;
  Inst* inst = function->createInst(std::move(operation), results);
  inst->location = location;
  insert(*inst);
  return inst;
}

Value* Builder::value(Operation operation, Type result) {
  return function->addResult(*create(std::move(operation)), result);
}

Value* Builder::binary(Op op, Value* left, Value* right, Flags extraFlags) {
  return value({op, op::Binary{left, right}, extraFlags}, left->type);
}

Value* Builder::scale(Value* tangent, Value* slope, Flags extraFlags) {
  return value({op::Scale{tangent, slope}, extraFlags}, tangent->type);
}

Value* Builder::compare(Op op, Value* left, Value* right) {
  bool hasLanes = left->type.is(TypeKind::Lanes);
  return value({op, op::Binary{left, right}},
               hasLanes ? Type::lanes(Type::boolean(), left->type.number()) : Type::boolean());
}

Value* Builder::select(Value* condition, Value* ifTrue, Value* ifFalse) {
  return value(op::Select{condition, ifTrue, ifFalse}, ifTrue->type);
}

Value* Builder::convert(Value* operand, Type type) {
  return operand->type == type ? operand : value(op::Convert{operand}, type);
}

Value* Builder::math(MathFunction kind, const Values& arguments) {
  return value(op::Math{kind, arguments}, arguments.front()->type);
}

Value* Builder::extract(Value* base, op::Path path, ValueSpan subscripts) {
  return path.empty() ? base : value(op::Extract{base, path, subscripts}, typeAtPath(base->type, path));
}

Value* Builder::update(Value* base, op::Path path, ValueSpan subscripts, Value* element, Flags extraFlags) {
  return path.empty() ? element : value({op::Update{base, path, subscripts, element}, extraFlags}, base->type);
}

Builder::Taken Builder::take(Value* base, op::Path path, ValueSpan subscripts) {
  const Values& results = create(op::Take{base, path, subscripts}, {base->type, typeAtPath(base->type, path)})->results;
  return {results[0], results[1]};
}

Value* Builder::elementAt(Value* array, Value* index) { return extract(array, {indexStep}, {&index, 1}); }

Value* Builder::withElement(Value* array, Value* index, Value* element, Flags extraFlags) {
  return update(array, {indexStep}, {&index, 1}, element, extraFlags);
}

Value* Builder::repeat(Value* element, Value* count) {
  return value(op::ArrayRepeat{element, count}, Type::array(element->type));
}

void Builder::check(Value* condition, std::string_view message, ValueSpan details) {
  create(op::Check{{condition, details, message}});
}

Value* Builder::functionRef(Function& callee, const std::vector<Type>& genericArguments) {
  return value(op::FunctionRef{&callee, genericArguments}, callee.type().substituted(genericArguments));
}

Value* Builder::closure(Value* callee, ValueSpan captures) {
  std::vector<Parameter> parameters = callee->type.parameters();
  parameters.resize(parameters.size() - captures.size());
  return value(op::Closure{callee, captures},
               Type::function(FunctionKind::Closure, parameters, callee->type.results()));
}

Values Builder::apply(Value* callee, ValueSpan arguments) {
  return create(op::Apply{callee, arguments}, callee->type.results())->results;
}

Values Builder::parallelMap(Value* callee, ValueSpan arguments) {
  std::vector<Type> arrays = callee->type.results();
  for (Type& type : arrays) type = Type::array(type);
  return create(op::ParallelMap{{callee, arguments.front(), arguments.subspan(1)}}, arrays)->results;
}

Values Builder::ifThenElse(Value* condition, Arm ifTrue, Arm ifFalse) {
  std::vector<Region> regions;
  for (Arm arm : {ifTrue, ifFalse}) {
    Builder inner = in(*function->createBlock());
    inner.yield(arm(inner));
    regions.push_back({inner.block});
  }
  Inst* inst = create(op::If{condition}, typesOf(regions[0][0]->outputs()));
  inst->regions = std::move(regions);
  return inst->results;
}

Values Builder::forLoop(Value* begin, Value* end, ValueSpan initial, ForBody body, Flags extraFlags) {
  Block& inside = *function->createBlock(typesOf(joined({&begin, 1}, initial)));
  Builder inner = in(inside);
  inner.yield(body(inner, inside.arguments[0], toValues(ValueSpan(inside.arguments).subspan(1))));
  Inst* inst = create({op::For{begin, end, initial}, extraFlags}, typesOf(initial));
  inst->regions = {{&inside}};
  return inst->results;
}

Values Builder::whileLoop(ValueSpan initial, WhileBody body) {
  Block& inside = *function->createBlock(typesOf(initial));
  Builder inner = in(inside);
  inner.yield(body(inner, inside.arguments));
  Inst* inst = create(op::While{initial}, typesOf(initial));
  inst->regions = {{&inside}};
  return inst->results;
}

std::optional<int64_t> integerConstant(const Value* value) {
  std::optional<Literal> literal = value->type.is(TypeKind::Int) ? literalOf(value) : std::nullopt;
  return literal ? std::optional(literal->integer()) : std::nullopt;
}

std::optional<bool> booleanConstant(const Value* value) {
  std::optional<Literal> literal = value->type.is(TypeKind::Bool) ? literalOf(value) : std::nullopt;
  return literal ? std::optional(literal->integer() != 0) : std::nullopt;
}

std::optional<double> realConstant(const Value* value) {
  std::optional<Literal> literal = value->type.isFloat() ? literalOf(value) : std::nullopt;
  return literal ? std::optional(literal->real()) : std::nullopt;
}

} // namespace talus
