#include "backend/codegen/SmallProduct.h"

#include <utility>

namespace talus::codegen {
namespace {

constexpr uint64_t longestSide = 16;
constexpr uint64_t mostElements = 160;

/// 0 unless it is a constant that is short enough.
unsigned smallSide(llvm::Value* side) {
  auto* constant = llvm::dyn_cast<llvm::ConstantInt>(side);
  return constant && constant->getZExtValue() <= longestSide ? static_cast<unsigned>(constant->getZExtValue()) : 0;
}

class ProductWriter {
public:
  ProductWriter(CodeBuilder& code, const Product& product)
      : code(code), product(product), slot(code.unit.layouts.of(product.scalar).slots.front()),
        width(smallSide(product.columns)), rowType(llvm::FixedVectorType::get(slot.type, width)) {}

  void write() {
    Parts rightRows;
    for (unsigned k = 0; k < smallSide(product.inner); ++k) rightRows.push_back(loadRow(product.right, code.word(k)));
    llvm::IRBuilderBase::FastMathFlagGuard guard(code);
    code.getFastMathFlags().setAllowContract(!code.unit.options.trapNan);
    code.forEach(code.word(0), product.rows, [&](llvm::Value* row) {
      llvm::Value* total = product.overwrites ? llvm::Constant::getNullValue(rowType) : loadRow(product.sum, row);
      for (auto [k, rightRow] : llvm::enumerate(rightRows)) {
        llvm::Value* factor = code.CreateVectorSplat(width, loadElement(product.left, row, code.getInt64(k)));
        total = code.CreateFAdd(total, code.CreateFMul(factor, rightRow));
      }
      llvm::Value* address = addressOf(product.sum, row, code.word(0));
      code.annotate(code.CreateAlignedStore(total, address, llvm::Align(slot.alignment)), slot, product.sum.aliasing);
    });
  }

private:
  llvm::Value* addressOf(const MatrixView& matrix, llvm::Value* row, llvm::Value* column) {
    llvm::Value* start = code.CreateMul(row, matrix.rowStride);
    return code.elementAddress(product.scalar, matrix.data,
                               code.CreateAdd(start, code.CreateMul(column, matrix.columnStride)));
  }

  llvm::Value* loadElement(const MatrixView& matrix, llvm::Value* row, llvm::Value* column) {
    return code.load(product.scalar, addressOf(matrix, row, column), matrix.aliasing).front();
  }

  llvm::Value* loadRow(const MatrixView& matrix, llvm::Value* row) {
    if (matrix.columnStride == code.word(1)) {
      auto* loaded = code.CreateAlignedLoad(rowType, addressOf(matrix, row, code.word(0)), llvm::Align(slot.alignment));
      code.annotate(loaded, slot, matrix.aliasing);
      return loaded;
    }
    llvm::Value* elements = llvm::PoisonValue::get(rowType);
    for (unsigned column = 0; column < width; ++column)
      elements = code.CreateInsertElement(elements, loadElement(matrix, row, code.word(column)), column);
    return elements;
  }

  CodeBuilder& code;
  const Product& product;
  const Slot& slot;
  unsigned width;
  llvm::Type* rowType;
};

} // namespace

bool emitSmallProduct(CodeBuilder& code, Product product) {
  // A column is better done as a row: sumᵀ = rightᵀ · leftᵀ.
  if (smallSide(product.columns) == 1) {
    std::swap(product.rows, product.columns);
    product.sum = product.sum.transposed();
    product.left = std::exchange(product.right, product.left.transposed()).transposed();
  }
  uint64_t elements = uint64_t{smallSide(product.columns)} * smallSide(product.inner);
  if (elements == 0 || elements > mostElements) return false;
  ProductWriter(code, product).write();
  return true;
}

} // namespace talus::codegen
