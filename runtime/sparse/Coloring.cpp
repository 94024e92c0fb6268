// Colours the columns and rows of a pattern, so that one sweep along the sum of a colour's unit vectors gives all their
// entries. Each entry is then read from one sweep, with no equation to solve. See Gebremedhin, Manne and Pothen, "What
// color is your Jacobian?", SIAM Review 47 (2005).
#include "runtime/sparse/Pattern.h"

#include <bit>
#include <cmath>
#include <numeric>
#include <tuple>

namespace talus::runtime {
namespace {

constexpr int64_t uncolored = -1;

int64_t colorCount(std::span<const int64_t> colors) { return colors.empty() ? 0 : std::ranges::max(colors) + 1; }

Integers allOf(int64_t count) {
  Integers lines(count);
  std::iota(lines.begin(), lines.end(), 0);
  return lines;
}

Integers longestFirst(PatternView lines) {
  int64_t longest = 0;
  for (int64_t line = 0; line < lines.rows(); ++line) longest = std::max(longest, lines.size(line));
  return groupBy(longest + 1,
                 [&](auto add) {
                   for (int64_t line = 0; line < lines.rows(); ++line) add(longest - lines.size(line), line);
                 })
      .indices;
}

/// Colours the `chosen` lines greedily, so that no two of one colour have an entry in the same crossing line. Crossing
/// lines that are `ignored` do not count, and a line that has entries only in those gets no colour.
///
/// Each round hands out 64 colours, with a bit for each in each crossing line. So a long one costs only its length.
Integers colorApart(PatternView lines, Integers chosen, const std::vector<bool>& ignored) {
  Integers colors(lines.rows(), uncolored);
  std::vector<uint64_t> taken(ignored.size());
  for (int64_t firstColor = 0; !chosen.empty(); firstColor += 64) {
    Integers left;
    for (const int64_t line : chosen) {
      uint64_t forbidden = 0;
      bool isNeeded = false;
      for (const int64_t crossing : lines[line]) {
        isNeeded |= !ignored[crossing];
        if ((forbidden |= taken[crossing]) == UINT64_MAX) break;
      }
      if (forbidden == UINT64_MAX) left.push_back(line);
      if (forbidden == UINT64_MAX || !isNeeded) continue;
      const int bit = std::countr_one(forbidden);
      colors[line] = firstColor + bit;
      for (const int64_t crossing : lines[line])
        if (!ignored[crossing]) taken[crossing] |= uint64_t{1} << bit;
    }
    for (const int64_t line : left)
      for (const int64_t crossing : lines[line]) taken[crossing] = 0;
    chosen = std::move(left);
  }
  return colors;
}

/// Some long lines, which get sweeps of their own so that the rest need few colours.
struct Split {
  Integers longLines;
  /// A lower bound on the cost of all sweeps.
  double cost;
};

/// The long lines need as many colours as meet in one crossing line, and each costs `longCost`. `costOfRest` is given
/// the length of the longest other line.
template <class Cost> Split bestSplit(PatternView lines, int64_t crossingCount, double longCost, Cost costOfRest) {
  Integers order = longestFirst(lines);
  Integers met(crossingCount);
  int64_t mostMet = 0;
  int64_t bestCount = 0;
  double bestCost = INFINITY;
  for (int64_t count = 0;; ++count) {
    const int64_t longest = count < lines.rows() ? lines.size(order[count]) : 0;
    const double cost = (longCost * static_cast<double>(mostMet)) + costOfRest(static_cast<double>(longest));
    if (cost < bestCost) std::tie(bestCount, bestCost) = std::pair(count, cost);
    if (longest == 0) break;
    for (const int64_t crossing : lines[order[count]]) mostMet = std::max(mostMet, ++met[crossing]);
  }
  order.resize(bestCount);
  std::ranges::sort(order);
  return {order, bestCost};
}

/// Gives the colours of the long lines, and those of the crossing lines for all other entries.
std::pair<Integers, Integers> colorBothWays(PatternView lines, PatternView crossings, const Integers& longLines) {
  std::vector<bool> isLong(lines.rows());
  for (const int64_t line : longLines) isLong[line] = true;
  return {colorApart(lines, longLines, std::vector<bool>(crossings.rows())),
          colorApart(crossings, allOf(crossings.rows()), isLong)};
}

/// Colours the vertices that have no colour yet, from `firstColor` on. Two neighbours differ, and two with a neighbour
/// in common are alike only if that one's colour is lower. So a row has one entry at most of each colour up to its own.
void colorAsStars(PatternView graph, int64_t firstColor, Integers& colors) {
  auto isEarlier = [&](int64_t vertex) { return colors[vertex] != uncolored && colors[vertex] < firstColor; };
  Integers forbiddenTo(firstColor + graph.rows() + 1, -1);
  for (int64_t vertex = 0; vertex < graph.rows(); ++vertex) {
    if (colors[vertex] != uncolored || graph.size(vertex) == 0) continue;
    for (const int64_t middle : graph[vertex]) {
      if (middle == vertex || isEarlier(middle)) continue;
      if (colors[middle] != uncolored) forbiddenTo[colors[middle]] = vertex;
      for (const int64_t far : graph[middle])
        if (colors[far] != uncolored && (colors[middle] == uncolored || colors[far] < colors[middle]))
          forbiddenTo[colors[far]] = vertex;
    }
    int64_t color = firstColor;
    while (forbiddenTo[color] == vertex) ++color;
    colors[vertex] = color;
  }
}

// These give `visit` the place of each entry that the sweeps serve, and the colour and the output where it stands.

/// A forward sweep gives an entry unless another of its row has the same colour. The reverse sweeps give the others.
void forEachJacobianRead(PatternView pattern, std::span<const int64_t> ofColumns, std::span<const int64_t> ofRows,
                         bool isReverse, auto visit) {
  Integers inRow(colorCount(ofColumns) + 1);
  auto countOf = [&](int64_t column) -> int64_t& { return inRow[ofColumns[column] - uncolored]; };
  for (int64_t row = 0, place = 0; row < pattern.rows(); ++row) {
    for (const int64_t column : pattern[row]) ++countOf(column);
    for (const int64_t column : pattern[row]) {
      const bool isForward = ofColumns[column] != uncolored && countOf(column) == 1;
      if (isForward && !isReverse) visit(place, ofColumns[column], row);
      if (!isForward && isReverse) visit(place, ofRows[row], column);
      ++place;
    }
    for (const int64_t column : pattern[row]) countOf(column) = 0;
  }
}

/// The row of the higher colour has the entry alone. Both triangles read it there, and so are exactly alike.
void forEachSymmetricRead(PatternView pattern, std::span<const int64_t> colors, auto visit) {
  for (int64_t row = 0, place = 0; row < pattern.rows(); ++row)
    for (const int64_t column : pattern[row]) {
      const bool rowIsHigher = std::pair(colors[row], row) > std::pair(colors[column], column);
      visit(place++, colors[rowIsHigher ? column : row], rowIsHigher ? row : column);
    }
}

} // namespace

void talus_color_jacobian(const Array<int64_t>* rowStarts, const Array<int64_t>* columnIndices, const int64_t* columns,
                          const bool* allowsColumns, const bool* allowsRows, Array<int64_t>* columnColors,
                          Array<int64_t>* rowColors) {
  const PatternView byRows(*rowStarts, *columnIndices);
  const Pattern transpose = transposed(byRows, *columns);
  const PatternView byColumns = transpose.view();
  // In forward sweeps. A reverse one is dearer, and the first needs a tape.
  constexpr double reverseCost = 2;
  constexpr double tapeCost = 8;
  Split rows{*allowsColumns ? Integers() : allOf(byRows.rows()), 0};
  Split longColumns{{}, INFINITY};
  if (*allowsColumns && *allowsRows) {
    double forwardCost = 0;
    for (int64_t row = 0; row < byRows.rows(); ++row)
      forwardCost = std::max(forwardCost, static_cast<double>(byRows.size(row)));
    if (forwardCost > tapeCost) {
      rows = bestSplit(byRows, *columns, reverseCost, [](double longest) { return longest; });
      longColumns = bestSplit(byColumns, byRows.rows(), 1, [](double longest) { return reverseCost * longest; });
    }
    if (forwardCost <= tapeCost + std::min(rows.cost, longColumns.cost)) rows = {{}, 0};
  }
  Integers ofColumns;
  Integers ofRows;
  if (rows.cost <= longColumns.cost) {
    std::tie(ofRows, ofColumns) = colorBothWays(byRows, byColumns, rows.longLines);
  } else {
    std::tie(ofColumns, ofRows) = colorBothWays(byColumns, byRows, longColumns.longLines);
  }
  *columnColors = toArray(ofColumns);
  *rowColors = toArray(ofRows);
}

void talus_color_hessian(const Array<int64_t>* rowStarts, const Array<int64_t>* columnIndices, Array<int64_t>* colors) {
  const PatternView graph(*rowStarts, *columnIndices);
  const std::vector<bool> none(graph.rows());
  // Stars take time in the square of a row's length, and about half as many colours as that length.
  constexpr double longestInStar = 256;
  const Split split = bestSplit(graph, graph.rows(), 1, [](double longest) {
    return longest > longestInStar ? INFINITY : std::ceil(longest / 2);
  });
  Integers best = colorApart(graph, split.longLines, none);
  colorAsStars(graph, colorCount(best), best);
  // Greedy stars can lose to the plain colouring of columns, which needs a colour for each entry of the longest row.
  if (graph.rows() > 0 && graph.size(longestFirst(graph).front()) < colorCount(best))
    if (Integers plain = colorApart(graph, allOf(graph.rows()), none); colorCount(plain) < colorCount(best))
      best = std::move(plain);
  *colors = toArray(best);
}

void talus_plan_sweeps(const Array<int64_t>* rowStarts, const Array<int64_t>* columnIndices,
                       const Array<int64_t>* columnColors, const Array<int64_t>* rowColors, const bool* isSymmetric,
                       const bool* isReverse, const int64_t* width, int64_t* colorCount, Array<int64_t>* chunkStarts,
                       Array<int64_t>* places, Array<int64_t>* cells) {
  const PatternView pattern(*rowStarts, *columnIndices);
  auto forEachRead = [&](auto visit) {
    *isSymmetric ? forEachSymmetricRead(pattern, *columnColors, visit)
                 : forEachJacobianRead(pattern, *columnColors, *rowColors, *isReverse, visit);
  };
  Integers ofColor(runtime::colorCount(*isReverse ? *rowColors : *columnColors));
  forEachRead([&](int64_t, int64_t color, int64_t) { ++ofColor[color]; });
  while (!ofColor.empty() && ofColor.back() == 0) ofColor.pop_back();
  *colorCount = std::ssize(ofColor);

  // One more lane may follow the colours.
  Integers next((*colorCount / *width) + 2);
  for (int64_t color = 0; color < *colorCount; ++color) next[(color / *width) + 1] += ofColor[color];
  std::partial_sum(next.begin(), next.end(), next.begin());
  *chunkStarts = toArray(next);
  *places = makeArray<int64_t>(next.back());
  *cells = makeArray<int64_t>(next.back());
  const int shift = std::countr_zero(static_cast<uint64_t>(*width));
  forEachRead([&](int64_t place, int64_t color, int64_t output) {
    const int64_t k = next[color >> shift]++;
    (*places)[k] = place;
    (*cells)[k] = (output << shift) + (color & (*width - 1));
  });
}

} // namespace talus::runtime
