// What to say when a call fits no function, or several.
#pragma once

#include "frontend/sema/inference/Inference.h"
#include "frontend/sema/overloads/Operand.h"

namespace talus::sema {

/// No candidate has the operands' labels.
void reportLabels(Inference& inference, const Overloads& functions, const Operands& operands);
/// No candidate takes the operands' types.
void reportNoFit(Inference& inference, const Overloads& functions, const Operands& operands);
void reportAmbiguity(Inference& inference, const Overloads& functions, const FuncDecl& first, const FuncDecl& second);

/// An operand's type for a message; of an unchecked one, what its form shows.
std::string describe(Solver& solver, const Operand& operand);

} // namespace talus::sema
