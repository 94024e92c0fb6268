#include "ir/Module.h"

#include <algorithm>

namespace talus {

const std::string& Witness::member(DerivativeKind kind) const { return const_cast<Witness&>(*this).member(kind); }

std::string& Witness::member(DerivativeKind kind) {
  switch (kind) {
  case DerivativeKind::Jvp: return jvp;
  case DerivativeKind::Vjp: return vjp;
  case DerivativeKind::Trace: return trace;
  case DerivativeKind::Original: break;
  }
  return original;
}

void Witness::forgetDefinition() {
  isDefinition = false;
  jvp = vjp = trace = "";
}

std::string Witness::symbol() const {
  std::string text = original + ".$witness." + home;
  for (int parameter : parameters) text += "." + std::to_string(parameter);
  return text + ".order" + std::to_string(order);
}

bool Witness::isNamedBy(const Inst& lookup) const {
  auto key = lookup.as<op::WitnessFunction>();
  return key.original->name == original && key.home == home && key.wrt == std::span(parameters) && key.order == order;
}

Function* Module::findFunction(std::string_view symbol) const {
  auto found = byName.find(std::string(symbol));
  return found == byName.end() ? nullptr : found->second;
}

Function* Module::createFunction(FunctionHeader header) {
  for (std::string base = header.name; byName.contains(header.name);)
    header.name = base + "." + std::to_string(++suffixes[base]);
  Function* function = storage.emplace_back(std::make_unique<Function>(std::move(header))).get();
  functionList.push_back(function);
  byName.emplace(function->name, function);
  return function;
}

void Module::removeFunctions(const std::vector<Function*>& unwanted) {
  for (Function* function : unwanted) byName.erase(function->name);
  std::erase_if(functionList, [&](Function* function) { return findFunction(function->name) != function; });
}

const Global* Module::findGlobal(std::string_view symbol) const {
  auto found = std::ranges::find(globals, symbol, &Global::name);
  return found == globals.end() ? nullptr : &*found;
}

} // namespace talus
