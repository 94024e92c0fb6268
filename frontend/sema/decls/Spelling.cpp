#include "frontend/sema/decls/Spelling.h"

#include "support/Format.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <tuple>

namespace talus::sema {
namespace {

/// Insertions, deletions, replacements and swaps of neighbours count 1; a change of case is free.
size_t editDistance(ast::Name a, ast::Name b) {
  auto same = [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); };
  std::vector<size_t> older(b.size() + 1), previous(b.size() + 1), current(b.size() + 1);
  std::iota(previous.begin(), previous.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    current[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      current[j] = std::min({previous[j] + 1, current[j - 1] + 1, previous[j - 1] + !same(a[i - 1], b[j - 1])});
      if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
        current[j] = std::min(current[j], older[j - 2] + 1);
    }
    older.swap(previous);
    previous.swap(current);
  }
  return previous[b.size()];
}

/// Whether `written` is `name` in another case, with two neighbours swapped, with a letter doubled or not, or with one
/// small letter wrong inside a long name. Functions are told apart by their ends and their capitals.
bool isSlipOf(ast::Name written, ast::Name name) {
  size_t distance = editDistance(written, name);
  if (distance != 1) return distance == 0;
  size_t at = std::ranges::mismatch(written, name).in1 - written.begin();
  if (std::ranges::is_permutation(written, name)) return true;
  ast::Name longer = written.size() > name.size() ? written : name;
  if (written.size() != name.size() && at > 0 && longer[at] == longer[at - 1]) return true;
  constexpr size_t shortestLongName = 6;
  return name.size() >= shortestLongName && at > 0 && at + 1 < longer.size() && std::islower(longer[at]);
}

} // namespace

void Suggester::consider(const ast::Decl& candidate) {
  // Whoever writes `inv` means a function, and not `Int`.
  bool mayBeFunction = !written.empty() && std::islower(static_cast<unsigned char>(written[0]));
  bool isCalled = candidate.is<ast::FuncDecl>() || (mayBeFunction && candidate.is<ast::NominalDecl>());
  if (!isCalled || !candidate.module->isInterface ||
      (written.size() <= candidate.name.size() + 1 && isSlipOf(written, candidate.name)))
    consider(candidate.name);
}

void Suggester::consider(ast::Name candidate) {
  constexpr size_t longestCompared = 64;
  if (written.empty() || candidate.empty() || candidate[0] == '_' || candidate == written ||
      written.size() > longestCompared)
    return;
  size_t allowed = written.size() / 3;
  if (candidate.size() > written.size() + allowed || written.size() > candidate.size() + allowed) return;
  size_t distance = editDistance(written, candidate);
  auto rank = [&](size_t apart, ast::Name name) { return std::tuple(apart, !name.starts_with(written[0]), name); };
  if (distance > allowed || rank(distance, candidate) >= rank(bestDistance, best)) return;
  best = candidate;
  bestDistance = distance;
}

std::string Suggester::hint() const { return best.empty() ? "" : format("; did you mean '{}'?", best); }

std::string_view missingSwiftFeature(ast::Name name) {
  static constexpr std::pair<ast::Name, std::string_view> features[] = {
      {" Dictionary ", "dictionaries"},
      {" Set ", "sets"},
      {" Hashable ", "hashing"},
      {" Any AnyObject AnyHashable ", "values of unknown type"},
      {" type MemoryLayout Mirror ", "types as values"},
      {" Error Result ", "error handling"},
      {" Task Sendable Actor ", "concurrency"},
      {" Character Substring ", "parts of strings; use 'String'"},
      {" ArraySlice ", "slices; 'a[i..<j]' is an array"},
      {" Int8 Int16 Int64 UInt UInt8 UInt16 UInt32 UInt64 ", "other integer types; use 'Int'"},
      {" Float16 Float32 Float64 Float80 CGFloat ", "other floating-point types; use 'Double' or 'Float'"},
      {" SignedNumeric BinaryInteger FixedWidthInteger ", "this protocol; use 'Numeric' or 'AlgebraicField'"},
      {" Collection RandomAccessCollection ", "this protocol; use an array or 'Sequence'"},
      {" IteratorProtocol OptionSet Strideable ExpressibleByArrayLiteral ExpressibleByStringLiteral ", "this protocol"},
      {" SIMD2 SIMD3 SIMD4 SIMD8 ", "SIMD types; use a struct, which lives in registers"},
      {" CaseIterable RawRepresentable Codable Encodable Decodable Identifiable ", "this protocol"},
  };
  for (auto [names, feature] : features)
    if (names.find(format(" {} ", name)) != ast::Name::npos) return feature;
  return {};
}

} // namespace talus::sema
