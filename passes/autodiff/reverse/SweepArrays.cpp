// The reverse of the array instructions. An adjoint passes from each version of an array to the one before, in place.
#include "ir/Views.h"
#include "passes/autodiff/Positions.h"
#include "passes/autodiff/Shapes.h"
#include "passes/autodiff/reverse/Loans.h"
#include "passes/autodiff/reverse/Sweep.h"

namespace talus::autodiff {
namespace {

Indices extended(Indices path, size_t field) {
  path.push_back(static_cast<int>(field));
  return path;
}

/// The values that an element was made from.
void appendLeaves(Value* element, Values& leaves) {
  auto aggregate = element->match<op::Aggregate>();
  if (!aggregate) return leaves.push_back(element);
  for (Value* field : aggregate->fields) appendLeaves(field, leaves);
}

} // namespace

/// For `%b = update %a[%i], %x`, the adjoint of %x gains element i of that of %b. The rest goes to %a.
void Sweep::update(Builder& builder, const Inst& inst) {
  Access access(inst);
  Value* adjoint = adjoints.of(inst.result());
  Type type = access.element->type;
  Value* ofElement = nullptr;
  if (activity.isActive(access.element)) {
    Values subscripts = primals.restore(access.subscripts);
    if (type.isArray()) {
      auto [rest, part] = builder.take(adjoint, access.path, subscripts);
      adjoint = rest;
      ofElement = part;
    } else {
      ofElement = builder.extract(adjoint, access.path, subscripts);
    }
  }
  // The old element did not reach the result, so its adjoint is a zero of its own shape. An `Int` inside an element may
  // be an enum's tag, which a tangent shares with its value, so that is put back too, as a shape is.
  bool isInTangent = type.holdsFloats() || (access.path.size() > 1 &&
                                            (type.is(TypeKind::Int) || isShapeMember(access.base->type, access.path)));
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
  Value* rest = adjoints.of(inst.result());
  if (!rest) return adjoints.addAt(builder, access.base, access.path, access.subscripts, adjoints.of(access.element));
  if (access.element->type.holdsFloats() || isShapeMember(access.base->type, access.path))
    rest =
        builder.update(rest, access.path, primals.restore(access.subscripts), adjoints.orZero(builder, access.element));
  adjoints.add(builder, access.base, rest);
}

/// Adds one element of `adjoint` to the values that the forward element was made from. If `mayTake`, the arrays in that
/// element move out, as they moved in. Gives what is left of `adjoint`.
Value* Sweep::distribute(Builder& builder, Value* element, Value* adjoint, const Indices& path, Value* index,
                         bool mayTake) {
  if (!activity.isActive(element)) return adjoint;
  if (auto aggregate = element->match<op::Aggregate>()) {
    for (size_t i = 0; i < aggregate->fields.size(); ++i)
      adjoint = distribute(builder, aggregate->fields[i], adjoint, extended(path, i), index, mayTake);
    return adjoint;
  }
  if (!mayTake || !element->type.isArray()) {
    adjoints.add(builder, element, builder.extract(adjoint, path, {&index, 1}));
    return adjoint;
  }
  auto [rest, part] = builder.take(adjoint, path, {&index, 1});
  adjoints.add(builder, element, part);
  return rest;
}

void Sweep::appendElement(Builder& builder, const Inst& inst) {
  auto [array, element] = inst.as<op::ArrayAppend>();
  Value* adjoint = adjoints.of(inst.result());
  Value* last = builder.subtract(builder.count(adjoint), builder.integer(1));
  adjoint = distribute(builder, element, adjoint, {indexStep}, last, /*mayTake=*/true);
  adjoints.add(builder, array, builder.withoutLast(adjoint));
}

/// A zero for the element that an `array_drop_last` drops, or for the part of it at `path`.
Value* Sweep::zeroOfElement(Builder& builder, const Inst& inst, const Indices& path, Value* index) {
  Value* array = inst.as<op::ArrayDropLast>().array;
  Type type = typeAtPath(array->type, path);
  if (!type.isAggregate())
    return primals.zeroLikeBefore(builder, inst, primals.before(inst).extract(array, path, {&index, 1}));
  Values fields;
  for (size_t i = 0; i < type.fields().size(); ++i)
    fields.push_back(zeroOfElement(builder, inst, extended(path, i), index));
  return builder.value(op::Aggregate{fields}, type);
}

void Sweep::dropLast(Builder& builder, const Inst& inst) {
  Value* array = inst.as<op::ArrayDropLast>().array;
  Builder forward = primals.before(inst);
  Value* last = primals.adopt(forward.subtract(primals.adopt(forward.count(array)), primals.adopt(forward.integer(1))));
  Value* zero = zeroOfElement(builder, inst, {indexStep}, last);
  adjoints.add(builder, array, builder.appended(adjoints.of(inst.result()), zero));
}

void Sweep::literal(Builder& builder, const Inst& inst) {
  ValueSpan elements = inst.as<op::ArrayLiteral>().elements;
  Value* adjoint = adjoints.of(inst.result());
  for (size_t i = 0; i < elements.size(); ++i) {
    Value* index = builder.integer(static_cast<int64_t>(i));
    adjoint = distribute(builder, elements[i], adjoint, {indexStep}, index, /*mayTake=*/true);
  }
}

void Sweep::repeat(Builder& builder, const Inst& inst) {
  Value* adjoint = adjoints.of(inst.result());
  Value* element = inst.as<op::ArrayRepeat>().element;
  Values leaves;
  appendLeaves(element, leaves);
  Values roots = adjoints.activeRoots(leaves);
  Values initial = adjoints.eachOrZero(builder, roots);
  Values sums = builder.forLoop(builder.integer(0), builder.count(adjoint), initial,
                                [&](Builder& inner, Value* index, const Values& carried) {
                                  adjoints.setEach(roots, carried);
                                  distribute(inner, element, adjoint, {indexStep}, index, /*mayTake=*/false);
                                  return adjoints.ofEach(roots);
                                });
  adjoints.setEach(roots, sums);
}

/// For C + A·B, the adjoint of A gains C̄·Bᵀ and that of B gains Aᵀ·C̄, each transposed if it is stored so.
void Sweep::matrixProduct(Builder& builder, const Inst& inst) {
  auto product = inst.as<op::MatrixProduct>();
  Value* adjoint = adjoints.of(inst.result());
  Value* rows = primals.restore(product.rows);
  Value* columns = primals.restore(product.columns);
  Value* inner = primals.restore(product.inner);
  bool flipsLeft = inst.has(TransposeLeft);
  bool flipsRight = inst.has(TransposeRight);
  auto addProduct = [&](Value* factor, op::MatrixProduct term, bool transposesLeft, bool transposesRight) {
    Loans loans(adjoints);
    loans.ask(factor);
    term.sum = loans.lend(builder).front();
    auto flags = static_cast<Flags>((transposesLeft ? TransposeLeft : 0) | (transposesRight ? TransposeRight : 0));
    loans.giveBack(builder, Values{builder.value({term, flags}, factor->type)});
  };
  if (activity.isActive(product.left)) {
    Value* right = primals.restore(product.right);
    if (flipsLeft) {
      addProduct(product.left, {.left = right, .right = adjoint, .rows = inner, .columns = rows, .inner = columns},
                 flipsRight, true);
    } else {
      addProduct(product.left, {.left = adjoint, .right = right, .rows = rows, .columns = inner, .inner = columns},
                 false, !flipsRight);
    }
  }
  if (activity.isActive(product.right)) {
    Value* left = primals.restore(product.left);
    if (flipsRight) {
      addProduct(product.right, {.left = adjoint, .right = left, .rows = columns, .columns = inner, .inner = rows},
                 true, flipsLeft);
    } else {
      addProduct(product.right, {.left = left, .right = adjoint, .rows = inner, .columns = columns, .inner = rows},
                 !flipsLeft, false);
    }
  }
  adjoints.add(builder, product.sum, adjoint);
}

} // namespace talus::autodiff
