// Traces, from which patterns of sparsity are found. A trace is the forward transform on another kind of number: where
// a JVP has a tangent, it has a node of the runtime's graph (runtime/sparse/Graph.h), and 0 for a constant.
//
//   func @f(%x, %y, %k) {            func @f.$trace.p0_1.r0(%x, %y, %k, %nx, %ny) {
//     %s = math [sin] %x               %s = math [sin] %x
//                                      %ns = apply @talus_trace_curve, %nx
//     %t = multiply %s, %k     =>      %t = multiply %s, %k
//     %u = multiply %t, %y             %u = multiply %t, %y
//                                      %nu = apply @talus_trace_product, %ns, %ny
//     return %u                        return %u, %nu
//   }                                }
//
// So a trace has the type of the JVP, and arrays, branches, loops and calls carry nodes just as they carry tangents.
// This file has the instructions for which the two differ.
#pragma once

#include "passes/autodiff/Differentiator.h"

namespace talus::autodiff {

/// Tells the runtime if the instruction has nodes that must fit a `Float`.
void noteFloats(Differentiator& differentiator, Builder& builder, const Inst& inst, const Activity& activity);

bool hasOwnTrace(Differentiator& differentiator, const Inst& inst, const Activity& activity);

struct Traced {
  Values results;
  /// One for each result, or null for a constant.
  Values nodes;
};

/// Emits an active instruction that `hasOwnTrace`. `copy` is the same on the new function's values, and is in no block.
/// `nodes` has one for each operand, or null for a constant.
Traced traceInstruction(Differentiator& differentiator, Builder& builder, const Inst& inst, const Activity& activity,
                        const Inst& copy, const Values& nodes);

/// Whether the function's trace comes from the closure of a rule. With any other rule, each result is taken to depend
/// on each argument.
bool hasTraceableRule(Differentiator& differentiator, const Function& function, const Indices& parameters);

/// The trace; or, if it cannot be made, a function of its type that notes a gap.
Function& traceForWitness(Differentiator& differentiator, Function& original, const Selection& selection);

} // namespace talus::autodiff
