#include "runtime/sparse/Graph.h"

#include "runtime/Heap.h"
#include "runtime/Runtime.h"

#include <algorithm>
#include <string>
#include <tuple>

namespace talus::runtime {
namespace {

constexpr size_t mostNodes = std::bit_cast<uint32_t>(std::numeric_limits<float>::max()) - leastNormalBits;

} // namespace

void Graph::grow() {
  // With what finding the pattern takes for each node.
  constexpr int64_t bytesPerNode = 24;
  const size_t wanted = std::clamp<size_t>(count + (count / 2), 1024, mostNodes);
  const bool mayGrow = count < mostNodes && !exceedsMemory(count * bytesPerNode);
  void* larger = mayGrow ? std::realloc(links.get(), wanted * sizeof(Link)) : nullptr;
  if (!larger)
    stop("out of memory: the pattern cannot be found, since the function has done " + std::to_string(count) +
         " operations and each must be recorded");
  std::ignore = links.release();
  links.reset(static_cast<Link*>(larger));
  capacity = static_cast<Node>(wanted);
}

Graph::Range Graph::open(int64_t inputCount) {
  if (count == 0) copy(constantNode);
  const Node first = size();
  for (int64_t i = 0; i < inputCount; ++i) copy(constantNode);
  return openTraces.emplace_back(Range{first, size()});
}

void Graph::close() {
  openTraces.pop_back();
  if (!isOpen()) *this = {};
}

std::vector<Node> Graph::sweep(Range point, std::span<const Node> results, std::span<const Node> seeds) {
  // An adjoint that is zero differs from one that is constant, since only the latter passes anything on.
  constexpr Node zero = UINT32_MAX;
  const Node end = size();
  std::vector<Node> adjoints(end - point.first, zero);
  auto addTo = [&](Node node, Node adjoint, Node slope) {
    if (node < point.first) return;
    Node& total = adjoints[node - point.first];
    const Node term = product(adjoint, slope);
    total = total == zero ? term : sum(total, term);
  };
  for (size_t i = 0; i < results.size(); ++i) addTo(results[i], seeds[i], constantNode);
  for (Node node = end; node-- > point.last;) {
    const Node adjoint = adjoints[node - point.first];
    if (adjoint == zero) continue;
    const Link link = links[node];
    // The slope of a curve is a curve of the same operand.
    addTo(link.left, adjoint, link.isCurve ? node : link.isProduct ? link.right : constantNode);
    addTo(link.right, adjoint, link.isProduct ? link.left : constantNode);
  }
  adjoints.resize(point.last - point.first);
  std::ranges::replace(adjoints, zero, constantNode);
  return adjoints;
}

} // namespace talus::runtime
