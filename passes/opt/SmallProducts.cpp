#include "passes/opt/SmallProducts.h"

#include "ir/edit/Rewriter.h"

namespace talus {
namespace {

bool isSmall(const op::MatrixProduct& product, int64_t largest) {
  int64_t size = 1;
  for (const Value* side : {product.rows.value, product.columns.value, product.inner.value}) {
    int64_t length = integerConstant(side).value_or(0);
    if (length <= 0 || length > largest) return false;
    size *= length;
  }
  return size <= largest && product.sum->type.element().isFloat();
}

Value* expand(Builder& builder, const Inst& inst) {
  auto product = inst.as<op::MatrixProduct>();
  Value* zero = builder.integer(0);
  auto at = [](Builder& inner, Value* row, Value* length, Value* column) {
    return inner.add(inner.multiply(row, length), column);
  };
  auto setElement = [&](Builder& body, Value* i, Value* j, Value* array) {
    auto addTerm = [&](Builder& inner, Value* k, const Values& sum) {
      Value* a = inner.elementAt(product.left, inst.has(TransposeLeft) ? at(inner, k, product.rows, i)
                                                                       : at(inner, i, product.inner, k));
      Value* b = inner.elementAt(product.right, inst.has(TransposeRight) ? at(inner, j, product.inner, k)
                                                                         : at(inner, k, product.columns, j));
      return Values{inner.binary(Op::Add, sum.front(), inner.multiply(a, b), Reassociate)};
    };
    Value* sum = body.forLoop(zero, product.inner, Values{body.real(array->type.element(), 0)}, addTerm).front();
    Value* place = at(body, i, product.columns, j);
    if (!inst.has(Initializes)) sum = body.binary(Op::Add, body.elementAt(array, place), sum, Reassociate);
    return Values{body.withElement(array, place, sum, inst.flags & Initializes)};
  };
  auto setRow = [&](Builder& outer, Value* i, const Values& array) {
    return outer.forLoop(zero, product.columns, array, [&](Builder& body, Value* j, const Values& carried) {
      return setElement(body, i, j, carried.front());
    });
  };
  return builder.forLoop(zero, product.rows, Values{product.sum}, setRow).front();
}

} // namespace

bool expandProducts(Function& function, int64_t largest) {
  bool changed = false;
  Rewriter rewriter(function);
  rewriter.run([&](Builder& builder, Inst& inst) {
    auto product = inst.match<op::MatrixProduct>();
    if (!product || !isSmall(*product, largest)) return true;
    rewriter.replace(inst.result(), expand(builder, inst));
    changed = true;
    return false;
  });
  return changed;
}

} // namespace talus
