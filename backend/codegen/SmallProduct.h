// Writes a `matrix_product` of a small, constant shape in line, with a row of the sum in each vector.
#pragma once

#include "backend/codegen/CodeBuilder.h"

namespace talus::codegen {

/// A matrix in a flat array. The strides count elements.
struct MatrixView {
  llvm::Value* data;
  llvm::Value* rowStride;
  llvm::Value* columnStride;
  Aliasing aliasing;

  MatrixView transposed() const { return {data, columnStride, rowStride, aliasing}; }
};

/// sum += left · right, or sum = left · right if it `overwrites`. The sum's rows are contiguous.
struct Product {
  Type scalar;
  MatrixView sum;
  MatrixView left;
  MatrixView right;
  llvm::Value* rows;
  llvm::Value* columns;
  llvm::Value* inner;
  bool overwrites;
};

/// Gives false, and emits nothing, unless the right factor is known to fit in registers.
bool emitSmallProduct(CodeBuilder& code, Product product);

} // namespace talus::codegen
