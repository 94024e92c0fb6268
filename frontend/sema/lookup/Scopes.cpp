#include "frontend/sema/lookup/Scopes.h"

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(LocalRedeclaration, "'{}' is already declared in this scope");

} // namespace

Scopes::Block::Block(Scopes& scopes)
    : scopes(scopes), outerStart(std::exchange(scopes.blockStart, scopes.declared.size())) {}

Scopes::Block::~Block() {
  for (; scopes.declared.size() > scopes.blockStart; scopes.declared.pop_back())
    scopes.locals[scopes.declared.back()].pop_back();
  scopes.blockStart = outerStart;
}

void Scopes::adopt(FuncDecl& local) const {
  local.module = current->module;
  local.parent = current;
  local.access = Access::Private;
  local.isLocal = true;
}

void Scopes::declare(Decl& local, bool mayShadow) {
  if (local.name.empty() || local.name == "_") return;
  std::vector<Local>& homonyms = locals[local.name];
  if (!mayShadow && !homonyms.empty() && homonyms.back().block == blockStart && local.is<VarDecl>() &&
      homonyms.back().decl->is<VarDecl>())
    diagnostics.error(local.location, LocalRedeclaration, local.name);
  homonyms.push_back({&local, blockStart});
  declared.push_back(local.name);
}

std::span<const Scopes::Local> Scopes::find(Name name) const {
  auto found = locals.find(name);
  return found == locals.end() ? std::span<const Local>() : found->second;
}

VarDecl* Scopes::self() const {
  std::span<const Local> found = find("self");
  return found.empty() ? nullptr : found.back().decl->as<VarDecl>();
}

} // namespace talus::sema
