// Which values take part in a derivative: those that depend on an input (varied) and reach an output (useful).
#pragma once

#include "ir/Function.h"

#include <optional>
#include <unordered_map>

namespace talus::autodiff {

/// The values through which a dependence is followed. Derivatives pass only through numbers.
enum class Carriers : uint8_t { Numbers, NumbersAndText };

bool holdsText(Type type);

/// For each result of a function, the parameters that it can depend on.
class Dependences {
public:
  explicit Dependences(Carriers carriers = Carriers::Numbers) : carriers(carriers) {}

  const Carriers carriers;

  /// True for a recursive call of a function whose analysis is under way, and always for the numbers of an opaque one.
  bool depends(const Function& function, size_t result, size_t parameter);

private:
  std::unordered_map<const Function*, std::optional<std::vector<std::vector<bool>>>> summaries;
};

class Activity {
public:
  Activity(const Function& function, const Indices& parameters, const Indices& results, Dependences& dependences);

  bool isVaried(const Value* value) const { return value->id < varied.size() && varied[value->id]; }
  bool isActive(const Value* value) const { return isVaried(value) && useful[value->id]; }
  bool isActive(const Inst& inst) const;
  /// The positions of the active ones.
  Indices activeAmong(ValueSpan values) const;
  /// The positions of the arguments through which an active result of the call varies.
  Indices activeArguments(const Inst& call) const;

private:
  Dependences* dependences;
  std::vector<bool> varied;
  std::vector<bool> useful;
};

/// Whether its derivative comes from something other than its body.
inline bool isOpaque(const Function& function) { return function.isDeclaration() || !function.rules.empty(); }

} // namespace talus::autodiff
