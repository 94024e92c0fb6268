#include "passes/analysis/Checkpoints.h"

#include "ir/Views.h"

namespace talus {

const Inst* checkpointOf(const Block& body) {
  for (const Inst* inst : body.insts) {
    if (inst->op == Op::Checkpoint) return inst;
    if (inst->op != Op::If) continue;
    for (const Block* arm : Choice(*inst).arms)
      if (const Inst* marker = checkpointOf(*arm)) return marker;
  }
  return nullptr;
}

} // namespace talus
