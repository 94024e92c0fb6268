#include "passes/autodiff/reverse/Explanation.h"

#include "ir/DerivedNames.h"
#include "ir/Views.h"
#include "passes/ExplanationLength.h"
#include "passes/autodiff/Naming.h"
#include "support/Format.h"

#include <algorithm>
#include <numeric>

namespace talus::autodiff {
namespace {

constexpr size_t linesOnPage = 50;
constexpr size_t phrasesOnLine = 5;

bool hasUserName(const Value& value) {
  return !value.name.empty() && value.name[0] != '$' && value.name[0] != '_' && !isDerivedName(value.name);
}

std::string phrase(const Value& value) {
  if (hasUserName(value)) return format(value.type.isArray() ? "the array '{}'" : "'{}'", value.name);
  std::string where = value.def && value.def->location ? format(" on line {}", value.def->location.line()) : "";
  const Value* whole = &value;
  while (whole->definedBy(Op::Extract) && !hasUserName(*whole)) whole = Access(*whole->def).base;
  if (hasUserName(*whole)) return format("{} of '{}'", value.type.isArray() ? "a part" : "an element", whole->name);
  if (value.type.isArray()) return "an array" + where;
  if (value.type.is(TypeKind::Bool)) return "a condition" + where;
  if (auto count = value.match<op::ArrayCount>())
    return hasUserName(*count->array) ? format("the count of '{}'", count->array->name) : "a count";
  if (value.definedBy(Op::Extract)) return "an element" + where;
  if (value.type.is(TypeKind::Int)) return "an index";
  if (auto math = value.match<op::Math>(); math && math->function != MathFunction::Refine)
    return std::string(spelling(math->function)) + where;
  return "a number" + where;
}

/// Of an array, this counts only the three words that refer to its elements.
size_t bytesOf(Type type) {
  if (type.is(TypeKind::Bool)) return sizeof(bool);
  if (type.is(TypeKind::Float)) return sizeof(float);
  return type.isTrivial() ? sizeof(int64_t) : 3 * sizeof(int64_t);
}

/// Phrases in the order of their first mention, with the user's own names first.
class PhraseList {
public:
  void add(const Value& value) {
    if (value.type.is(TypeKind::Tape) || value.type.is(TypeKind::Function)) return;
    std::string text = phrase(value);
    auto known = std::ranges::find(phrases, text, &Phrase::text);
    if (known != phrases.end()) return void(++known->count);
    phrases.insert(hasUserName(value) ? std::ranges::find(phrases, false, &Phrase::isName) : phrases.end(),
                   {text, hasUserName(value)});
  }

  bool isEmpty() const { return phrases.empty(); }

  std::string text(bool counts) const {
    std::string line;
    for (const Phrase& phrase : std::span(phrases).first(std::min(phrases.size(), phrasesOnLine)))
      line +=
          (line.empty() ? "" : ", ") + phrase.text + (counts && phrase.count > 1 ? format(" (×{})", phrase.count) : "");
    return phrases.size() > phrasesOnLine ? format("{}, and {} more", line, phrases.size() - phrasesOnLine) : line;
  }

private:
  struct Phrase {
    std::string text;
    bool isName;
    size_t count = 1;
  };
  std::vector<Phrase> phrases;
};

/// What a function's body or a loop needs, with the branches in it.
struct Summary {
  PhraseList stored, recomputed, undone;
  size_t bytes = 0;
  bool storesArrays = false;
  std::vector<const Scope*> loops;

  /// `isFree` tells that what the scope hands on reaches reverse code in the same block, and so takes no storage.
  void add(const Scope& scope, bool isFree) {
    for (const Need& need : scope.needs) {
      // Subscripts and conditions that have no name would only crowd the line.
      bool isOfNote = hasUserName(*need.forward) || need.forward->type.holdsFloats();
      if ((need.way == Way::Recomputed || need.way == Way::Counted) && isOfNote) recomputed.add(*need.forward);
      if (need.way == Way::Undone) undone.add(*need.forward);
      if (need.way != Way::Stored || isFree) continue;
      stored.add(*need.forward);
      bytes += bytesOf(need.forward->type);
      storesArrays |= need.forward->type.isArray();
    }
    for (const Scope* child : scope.children) {
      if (isLoop(*child->owner)) {
        loops.push_back(child);
      } else {
        add(*child, isFree);
      }
    }
  }
};

std::string remark(const Treated& treated) {
  switch (treated.treatment) {
  case Treatment::Fused: return "this loop runs each pass forward and backward at once, and keeps nothing between them";
  case Treatment::PassesRunAgain: return "this loop keeps nothing of its passes, and runs each again with its reverse";
  case Treatment::Checkpointed: return "this loop keeps checkpoints of its state, and runs again between them";
  case Treatment::SkippedAtZero: return "the reverse of this loop is skipped where its adjoint is zero";
  case Treatment::RunAgain: return format("runs {} again from its arguments", describe(*Call(*treated.inst).direct()));
  case Treatment::SharesRunAgain: return "runs each worker's share again";
  }
  return {};
}

std::string lineAt(Location at, const std::string& text) { return format("  {}:{}: {}\n", at.file(), at.line(), text); }

} // namespace

void Explanation::add(const StoragePlan& plan, const Function& original) {
  bool isVisible = hasVisibleSource(original);
  std::string heading =
      format("reverse derivative of {}", isVisible && !original.sourceName.empty() ? describe(original) : "a closure");
  heading += isVisible ? format(" ({}:{}):\n", original.location.file(), original.location.line()) : ":\n";
  size_t before = entries.size();
  addScope(plan, plan.scopes.front(), heading, isVisible ? original.location : Location(), 0);
  for (const Treated& treated : plan.treated)
    if (treated.inst->location) addEntry({heading, lineAt(treated.inst->location, remark(treated))});
  bool isKnown = std::ranges::count(entries, heading, &Entry::heading) != 0;
  if (isVisible && entries.size() == before && !isKnown) addEntry({heading, "  stores nothing\n"});
}

void Explanation::addScope(const StoragePlan& plan, const Scope& scope, const std::string& heading, Location at,
                           unsigned depth) {
  Summary summary;
  summary.add(scope, scope.travel == Travel::Direct);
  bool needsNothing = summary.stored.isEmpty() && summary.recomputed.isEmpty() && summary.undone.isEmpty();
  if (at && (!needsNothing || (explainsEveryLoop && scope.owner))) {
    std::string amount = format("{} bytes{} a {}", summary.bytes, summary.storesArrays ? " and whole arrays" : "",
                                scope.owner ? "pass" : "call");
    std::string what = summary.stored.isEmpty() ? "nothing" : format("{}: {}", amount, summary.stored.text(true));
    std::string lines = lineAt(at, format("{}stores {}", scope.owner ? "this loop " : "", what));
    if (!summary.recomputed.isEmpty()) lines += format("    recomputes: {}\n", summary.recomputed.text(false));
    if (!summary.undone.isEmpty()) lines += format("    undoes the changes to: {}\n", summary.undone.text(false));
    addEntry({heading, lines, {summary.bytes ? depth + 1 : 0, summary.bytes}});
  }
  // The sweep met the loops backwards.
  for (auto loop = summary.loops.rbegin(); loop != summary.loops.rend(); ++loop)
    addScope(plan, **loop, heading, (*loop)->owner->location, depth + 1);
}

/// Several derivatives of one function mostly have the same plan.
void Explanation::addEntry(Entry entry) {
  auto isSame = [&](const Entry& other) { return other.heading == entry.heading && other.lines == entry.lines; };
  if (std::ranges::any_of(entries, isSame)) return;
  auto last = std::ranges::find(entries.rbegin(), entries.rend(), entry.heading, &Entry::heading);
  entries.insert(last == entries.rend() ? entries.end() : last.base(), std::move(entry));
}

std::string Explanation::text() const {
  std::vector<size_t> heaviestFirst(entries.size());
  std::iota(heaviestFirst.begin(), heaviestFirst.end(), 0);
  std::ranges::sort(heaviestFirst, std::greater(),
                    [&](size_t i) { return std::pair(entries[i].weight, entries.size() - i); });
  std::vector<size_t> shown;
  std::unordered_set<std::string_view> headings;
  size_t lines = 0;
  for (size_t i : heaviestFirst) {
    lines += std::ranges::count(entries[i].lines, '\n') + headings.insert(entries[i].heading).second;
    if (lines >= linesOnPage && !explainsEveryLoop) break;
    shown.push_back(i);
  }
  std::ranges::sort(shown);

  std::string page;
  headings.clear();
  for (size_t i : shown)
    page += (headings.insert(entries[i].heading).second ? entries[i].heading : "") + entries[i].lines;
  if (shown.size() < entries.size()) page += format("and {} more, which store less\n", entries.size() - shown.size());
  return page;
}

} // namespace talus::autodiff
