#include "passes/vectorize/Report.h"

#include "support/Format.h"

#include <algorithm>

namespace talus::vectorize {
namespace {

constexpr size_t mostLines = 24;
/// A loop is hot if it is estimated to take this many cycles.
constexpr double leastHotCost = 100;

std::string sentenceFor(const Verdict& verdict) {
  if (verdict.width != 0) return format("runs {} passes side by side", verdict.width);
  return verdict.isLeftToLlvm ? "is simple enough for LLVM to put in lanes"
                              : "does not run in lanes: " + verdict.reason;
}

} // namespace

void Report::add(const Inst& loop, const Verdict& verdict) {
  Entry entry{loop.location, false, verdict};
  walk(loop.body(), [&](const Inst& inst) {
    entry.isDerivative |= (inst.flags & modeFlags) != 0;
    auto inner = positions.find(&inst);
    if (inner == positions.end()) return;
    Entry& inside = entries[inner->second];
    inside.isCovered |= verdict.width != 0;
    entry.isCovered |= verdict.width == 0 && (inside.verdict.width != 0 || inside.verdict.isLeftToLlvm) &&
                       inside.location.line() == loop.location.line();
  });
  positions[&loop] = entries.size();
  entries.push_back(entry);
}

std::string Report::text() const {
  struct Line {
    double cost = 0;
    bool isInFunction = false;
    bool isInDerivative = false;
  };
  using Key = std::tuple<std::string_view, unsigned, std::string>;
  std::map<Key, Line> lines;
  for (const Entry& entry : entries) {
    const Verdict& verdict = entry.verdict;
    bool hasLanes = verdict.width != 0 || verdict.isLeftToLlvm;
    if (!entry.location || entry.isCovered || (!hasLanes && (verdict.reason.empty() || verdict.cost < leastHotCost)))
      continue;
    Line& line = lines[{entry.location.file(), entry.location.line(), sentenceFor(verdict)}];
    line.cost = std::max(line.cost, verdict.cost);
    (entry.isDerivative ? line.isInDerivative : line.isInFunction) = true;
  }
  size_t leftOut = 0;
  for (; lines.size() > mostLines; ++leftOut)
    lines.erase(std::ranges::min_element(lines, {}, [](const auto& line) { return line.second.cost; }));
  std::string page = lines.empty() ? "" : "loops in lanes:\n";
  for (const auto& [key, line] : lines) {
    const auto& [file, number, sentence] = key;
    const char* subject = !line.isInDerivative ? "this loop"
                          : line.isInFunction  ? "this loop, with its derivative,"
                                               : "this loop's derivative";
    page += format("  {}:{}: {} {}\n", file, number, subject, sentence);
  }
  return leftOut == 0 ? page : page + format("  and {} more, which take less time\n", leftOut);
}

} // namespace talus::vectorize
