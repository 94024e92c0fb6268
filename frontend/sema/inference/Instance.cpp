#include "frontend/sema/inference/Instance.h"

namespace talus::sema {

std::optional<Instance> instantiate(Solver& solver, FuncDecl& function, const Type* owner) {
  Declarations& declarations = solver.declarations;
  Instance instance;
  // A local function shares the generic parameters of the function around it, which are not inferred.
  instance.generics =
      solver.open(function, function.isLocal ? Declarations::genericTypes(*asGeneric(function.parent)) : TypeList());
  if (owner && !instance.generics.empty()) {
    const Type* self = function.self ? function.self->type : declarations.selfType(*ownerContext(function), function);
    if (!solver.tryUnify(declarations.substitute(self, instance.generics), owner)) return std::nullopt;
  }
  instance.parameters.reserve(function.parameters.size());
  for (const VarDecl* parameter : function.parameters)
    instance.parameters.push_back(declarations.substitute(parameter->type, instance.generics));
  instance.result = declarations.substitute(function.result, instance.generics);
  return instance;
}

Opener openerIn(FuncDecl& function, Solver& solver) {
  return [&function, &solver](NominalDecl& nominal, Location) {
    TypeList arguments = solver.open(nominal);
    // Inside a generic type, its bare name has the type's own arguments unless others are inferred.
    for (Decl* decl = &function; decl; decl = decl->parent)
      if (nominalOf(decl) == &nominal)
        for (size_t i = 0; i < arguments.size(); ++i) solver.addFallback(arguments[i], function.generics[i].type);
    return arguments;
  };
}

} // namespace talus::sema
