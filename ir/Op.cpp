#include "ir/Op.h"

namespace talus {

bool isScalarOp(Op op) {
  switch (op) {
  case SCALAR_OPS: return true;
  default: return false;
  }
}

} // namespace talus
