// The reverse of the array instructions. An adjoint passes from each version of an array to the one before, in place.
#include "ir/Views.h"
#include "passes/autodiff/Positions.h"
#include "passes/autodiff/reverse/Sweep.h"

namespace talus::autodiff {
namespace {

Indices extended(Indices path, size_t field) {
  path.push_back(static_cast<int>(field));
  return path;
}

/// The values that an element was made from.
void appendLeaves(Value* element, Values& leaves) {
  if (!element->definedBy(Op::Aggregate)) return leaves.push_back(element);
  for (Value* field : element->def->operands) appendLeaves(field, leaves);
}

} // namespace

void Sweep::update(Builder& builder, const Inst& inst) {
  Access access(inst);
  Value* adjoint = adjoints.of(inst.result());
  Type type = access.element->type;
  Value* ofElement = nullptr;
  if (activity.isActive(access.element)) {
    Values subscripts = primals.restore(access.subscripts);
    if (type.isArray()) {
      Inst* taken = builder.take(adjoint, access.path, subscripts);
      adjoint = taken->results[0];
      ofElement = taken->results[1];
    } else {
      ofElement = builder.extract(adjoint, access.path, subscripts);
    }
  }
  // What was overwritten has no share in the adjoint, and gets its shape or its tag back.
  bool isInTangent = type.holdsFloats() || (access.path.size() > 1 && type.is(TypeKind::Int));
  if (activity.isActive(access.base) && isInTangent && !(inst.has(Initializes) && type.isTrivial())) {
    Value* old = primals.before(inst).extract(access.base, access.path, access.subscripts);
    Value* zero = inst.has(Initializes) ? builder.defaultOf(type) : primals.zeroLikeBefore(builder, inst, old);
    adjoint = builder.update(adjoint, access.path, primals.restore(access.subscripts), zero);
  }
  adjoints.add(builder, access.base, adjoint);
  if (ofElement) adjoints.add(builder, access.element, ofElement);
}

void Sweep::take(Builder& builder, const Inst& inst) {
  Access access(inst);
  Value* rest = adjoints.of(inst.results[0]);
  if (!rest) return adjoints.addAt(builder, access.base, access.path, access.subscripts, adjoints.of(access.element));
  if (access.element->type.holdsFloats())
    rest =
        builder.update(rest, access.path, primals.restore(access.subscripts), adjoints.orZero(builder, access.element));
  adjoints.add(builder, access.base, rest);
}

/// Adds one element of `adjoint` to the values that the forward element was made from.
void Sweep::distribute(Builder& builder, Value* element, Value* adjoint, Indices path, Value* index) {
  if (!activity.isActive(element)) return;
  const Inst* aggregate = element->definedBy(Op::Aggregate);
  if (!aggregate) return adjoints.add(builder, element, builder.extract(adjoint, std::move(path), {&index, 1}));
  for (size_t i = 0; i < aggregate->operands.size(); ++i)
    distribute(builder, aggregate->operands[i], adjoint, extended(path, i), index);
}

void Sweep::appendElement(Builder& builder, const Inst& inst) {
  Value* adjoint = adjoints.of(inst.result());
  distribute(builder, inst.operands[1], adjoint, {indexStep},
             builder.subtract(builder.count(adjoint), builder.integer(1)));
  adjoints.add(builder, inst.operands[0], builder.unary(Op::ArrayDropLast, adjoint));
}

Value* Sweep::zeroOfElement(Builder& builder, const Inst& inst, Indices path, Value* index) {
  Value* array = inst.operands[0];
  Type type = typeAtPath(array->type, path);
  if (!type.isAggregate())
    return primals.zeroLikeBefore(builder, inst, primals.before(inst).extract(array, std::move(path), {&index, 1}));
  Values fields;
  for (size_t i = 0; i < type.fields().size(); ++i)
    fields.push_back(zeroOfElement(builder, inst, extended(path, i), index));
  return builder.value(Op::Aggregate, fields, type);
}

void Sweep::dropLast(Builder& builder, const Inst& inst) {
  Builder forward = primals.before(inst);
  Value* last = primals.adopt(
      forward.subtract(primals.adopt(forward.count(inst.operands[0])), primals.adopt(forward.integer(1))));
  Value* zero = zeroOfElement(builder, inst, {indexStep}, last);
  adjoints.add(builder, inst.operands[0], builder.binary(Op::ArrayAppend, adjoints.of(inst.result()), zero));
}

void Sweep::literal(Builder& builder, const Inst& inst) {
  for (size_t i = 0; i < inst.operands.size(); ++i)
    distribute(builder, inst.operands[i], adjoints.of(inst.result()), {indexStep},
               builder.integer(static_cast<int64_t>(i)));
}

void Sweep::repeat(Builder& builder, const Inst& inst) {
  Value* adjoint = adjoints.of(inst.result());
  Values leaves;
  appendLeaves(inst.operands[0], leaves);
  Values roots = adjoints.activeRoots(leaves);
  Values initial = adjoints.eachOrZero(builder, roots);
  Values sums = builder.forLoop(builder.integer(0), builder.count(adjoint), initial,
                                [&](Builder& inner, Value* index, const Values& carried) {
                                  adjoints.setEach(roots, carried);
                                  distribute(inner, inst.operands[0], adjoint, {indexStep}, index);
                                  return adjoints.ofEach(roots);
                                });
  adjoints.setEach(roots, sums);
}

/// For C + A·B, the adjoint of A gains C̄·Bᵀ and that of B gains Aᵀ·C̄, each transposed if it is stored so.
void Sweep::matrixProduct(Builder& builder, const Inst& inst) {
  MatrixProduct product(inst);
  Value* adjoint = adjoints.of(inst.result());
  Value* rows = primals.restore(product.rows);
  Value* columns = primals.restore(product.columns);
  Value* inner = primals.restore(product.inner);
  bool flipsLeft = inst.has(TransposeLeft);
  bool flipsRight = inst.has(TransposeRight);
  auto addProduct = [&](Value* factor, const Values& operands, bool transposesLeft, bool transposesRight) {
    Adjoints::Loans loans(adjoints);
    Value* sum = loans.borrow(builder, factor);
    auto flags = static_cast<uint16_t>((transposesLeft ? TransposeLeft : 0) | (transposesRight ? TransposeRight : 0));
    loans.giveBack(builder, Values{builder.value(inst.op, joined({&sum, 1}, operands), sum->type, {.flags = flags})});
  };
  if (activity.isActive(product.left)) {
    Value* right = primals.restore(product.right);
    if (flipsLeft) {
      addProduct(product.left, {right, adjoint, inner, rows, columns}, flipsRight, true);
    } else {
      addProduct(product.left, {adjoint, right, rows, inner, columns}, false, !flipsRight);
    }
  }
  if (activity.isActive(product.right)) {
    Value* left = primals.restore(product.left);
    if (flipsRight) {
      addProduct(product.right, {adjoint, left, columns, inner, rows}, true, flipsLeft);
    } else {
      addProduct(product.right, {left, adjoint, inner, columns, rows}, !flipsLeft, false);
    }
  }
  adjoints.add(builder, product.sum, adjoint);
}

} // namespace talus::autodiff
