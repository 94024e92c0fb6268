#include "passes/vectorize/Report.h"

#include "passes/ExplanationLength.h"
#include "support/Format.h"

#include <algorithm>
#include <set>

namespace talus::vectorize {
namespace {

constexpr size_t mostLines = 24;
/// A loop is hot if it is estimated to take this many cycles.
constexpr double leastHotCost = 100;

std::string sentenceFor(const Verdict& verdict) {
  if (verdict.width != 0) return format("runs {} passes side by side", verdict.width);
  return "does not run in lanes: " + verdict.reason;
}

/// One line for the simple loops of a file.
std::string lineForSimpleLoops(std::string_view file, const std::set<unsigned>& numbers) {
  constexpr size_t mostNumbers = 12;
  std::string line = format("  {}:{}: LLVM puts this simple loop in lanes", file, *numbers.begin());
  size_t count = 0;
  for (auto number = std::next(numbers.begin()); number != numbers.end() && count < mostNumbers; ++number)
    line += format("{}{}", count++ != 0 ? ", " : numbers.size() == 2 ? ", as on line " : ", as on lines ", *number);
  return line + (count + 1 < numbers.size() ? " and more\n" : "\n");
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
  std::map<std::string_view, std::set<unsigned>> simpleLoops;
  for (const Entry& entry : entries) {
    const Verdict& verdict = entry.verdict;
    if (!entry.location || entry.isCovered) continue;
    if (verdict.isLeftToLlvm) simpleLoops[entry.location.file()].insert(entry.location.line());
    if (verdict.width == 0 && (verdict.reason.empty() || (verdict.cost < leastHotCost && !explainsEveryLoop))) continue;
    Line& line = lines[{entry.location.file(), entry.location.line(), sentenceFor(verdict)}];
    line.cost = std::max(line.cost, verdict.cost);
    (entry.isDerivative ? line.isInDerivative : line.isInFunction) = true;
  }
  size_t leftOut = 0;
  for (; lines.size() > mostLines && !explainsEveryLoop; ++leftOut)
    lines.erase(std::ranges::min_element(lines, {}, [](const auto& line) { return line.second.cost; }));
  std::string page = lines.empty() && simpleLoops.empty() ? "" : "loops in lanes:\n";
  for (const auto& [key, line] : lines) {
    const auto& [file, number, sentence] = key;
    const char* subject = !line.isInDerivative ? "this loop"
                          : line.isInFunction  ? "this loop, with its derivative,"
                                               : "this loop's derivative";
    page += format("  {}:{}: {} {}\n", file, number, subject, sentence);
  }
  if (leftOut != 0) page += format("  and {} more, which take less time\n", leftOut);
  for (const auto& [file, numbers] : simpleLoops) {
    if (!explainsEveryLoop)
      page += lineForSimpleLoops(file, numbers);
    else
      for (unsigned number : numbers) page += lineForSimpleLoops(file, {number});
  }
  return page;
}

} // namespace talus::vectorize
