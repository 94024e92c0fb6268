#pragma once

#include "backend/interpreter/Code.h"
#include "ir/Module.h"

namespace talus::interpret {

/// A function as one module names it. A function's datum points to one.
struct Callable {
  const Module* module;
  const Function* function;
  /// The callable whose function has the body, which may be this one. Null if no module defines it.
  Callable* definition = nullptr;
  /// Made at the first call.
  std::unique_ptr<Code> code;
  void* foreignAddress = nullptr;

  Datum bound(Data captures = {}) { return Datum::ofItems(std::move(captures), reinterpret_cast<intptr_t>(this)); }
  static Callable& of(const Datum& function);
};

/// Joins modules by their symbols, as a linker would.
class Program {
public:
  explicit Program(std::vector<const Module*> modules) : modules(std::move(modules)) {}

  const std::vector<const Module*> modules;

  Callable& callable(const Module& module, const Function& function);
  /// What a `differentiability_witness_function` finds.
  Callable& derivative(const Inst& lookup);

  size_t globalNumber(std::string_view name);
  /// Empty until it is set.
  std::optional<Datum>& global(size_t number) { return globals[number]; }

private:
  Callable* findDefinition(const Function& declaration);

  std::unordered_map<const Function*, Callable> callables;
  std::unordered_map<std::string_view, size_t> globalNumbers;
  std::vector<std::optional<Datum>> globals;
};

} // namespace talus::interpret
