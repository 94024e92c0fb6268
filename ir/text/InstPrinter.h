#pragma once

#include "ir/Function.h"

#include <unordered_map>

namespace talus::text {

/// Names the values and blocks of one function, and spells its instructions.
class InstPrinter {
public:
  explicit InstPrinter(const Function& function);

  const std::string& name(const Value* value);
  std::string label(const Block* block);
  /// `%x: Double, %1: Int`
  std::string typedNames(ValueSpan values);
  /// The instruction without its regions and location.
  std::string line(const Inst& inst);

private:
  void nameRegion(const Region& region, bool isEntryLabelled);
  std::string names(ValueSpan values);
  std::string operands(const Inst& inst, const Indices& path);

  std::unordered_map<const Value*, std::string> valueNames;
  std::unordered_map<std::string_view, unsigned> nameCounts;
  std::unordered_map<const Block*, size_t> blockNumbers;
};

/// `0, 1`
std::string indexList(const Indices& indices);
std::string typeList(const std::vector<Type>& types);

} // namespace talus::text
