// Finds the inputs that each output of a graph depends on.
//
// Giving each node its set of inputs is quadratic for a long sum. Searching back from each output is quadratic where
// many outputs share a long history. So a node keeps its set only if it has several users and the set is small, and a
// search passes through the other nodes. If the searches then take too long, all starts again with a higher limit.
#include "runtime/sparse/Reach.h"

#include <utility>

namespace talus::runtime {
namespace {

enum class Use : uint8_t { None, Once, Shared, Output };

class Search {
public:
  Search(const Graph& graph, Graph::Range inputs, const std::vector<Use>& uses, size_t limit)
      : graph(graph), inputs(inputs), uses(uses), limit(limit), states(uses.size()) {}

  /// False if the limit is too low.
  bool run() {
    // Keeping the sets may take this much, so searches may too.
    budget = static_cast<int64_t>(limit * uses.size());
    for (Node node = inputs.last; node < inputs.first + uses.size(); ++node) {
      const Use use = uses[node - inputs.first];
      if (use == Use::Shared || use == Use::Output) settle(node, use == Use::Output);
      if (budget < 0) return false;
    }
    return true;
  }

  void write(std::span<const Node> outputs, Array<int64_t>& starts, Array<int64_t>& indices) {
    auto inputsOf = [&](const Node& output) -> std::span<const Node> {
      if (output < inputs.last) return {&output, output < inputs.first ? 0U : 1U};
      return membersOf(stateOf(output).set);
    };
    starts = makeArray<int64_t>(std::ssize(outputs) + 1);
    starts[0] = 0;
    for (int64_t row = 0; row < std::ssize(outputs); ++row)
      starts[row + 1] = starts[row] + std::ssize(inputsOf(outputs[row]));
    requireRoomForEntries(starts[starts.count - 1]);
    indices = makeArray<int64_t>(starts[starts.count - 1]);
    int64_t* next = indices.begin();
    for (const Node& output : outputs) {
      int64_t* const row = next;
      for (const Node input : inputsOf(output)) *next++ = input - inputs.first;
      std::sort(row, next);
    }
  }

private:
  using Set = uint32_t;
  static constexpr Set unknown = 0;
  static constexpr Set tooLarge = UINT32_MAX;

  struct State {
    Set set = unknown;
    /// The node whose search came here last.
    Node visitor = constantNode;
  };

  State& stateOf(Node node) { return states[node - inputs.first]; }
  std::span<Node> membersOf(Set set) { return {pool.data() + setEnds[set - 1], pool.data() + setEnds[set]}; }

  bool isFirstVisit(Node node, Node visitor) {
    return node >= inputs.first && std::exchange(stateOf(node).visitor, visitor) != visitor;
  }

  void addOperands(Node node, Node visitor) {
    for (const Node operand : {graph[node].left, graph[node].right})
      if (isFirstVisit(operand, visitor)) pending.push_back(operand);
  }

  void settle(Node root, bool isOutput) {
    found.clear();
    pending.clear();
    addOperands(root, root);
    Set largest = unknown;
    int64_t steps = 0;
    while (!pending.empty()) {
      const Node node = pending.back();
      pending.pop_back();
      ++steps;
      const Set set = stateOf(node).set;
      if (node < inputs.last) {
        found.push_back(node);
      } else if (set == unknown || set == tooLarge) {
        addOperands(node, root);
      } else if (isOutput || membersOf(set).size() <= limit) {
        for (const Node input : membersOf(set))
          if (isFirstVisit(input, root)) found.push_back(input);
        steps += std::ssize(membersOf(set));
        if (largest == unknown || membersOf(set).size() > membersOf(largest).size()) largest = set;
      } else {
        return void(stateOf(root).set = tooLarge);
      }
      if (!isOutput && (set == tooLarge || found.size() > limit)) return void(stateOf(root).set = tooLarge);
    }
    // A few steps for each entry of the pattern are no waste.
    constexpr int64_t stepsPerEntry = 8;
    if (found.size() > limit) budget -= steps - (stepsPerEntry * std::ssize(found));
    stateOf(root).set = largest != unknown && membersOf(largest).size() == found.size() ? largest : keepFound();
    if (isOutput) requireRoomForEntries(entryCount += std::ssize(found));
  }

  Set keepFound() {
    pool.insert(pool.end(), found.begin(), found.end());
    setEnds.push_back(pool.size());
    return static_cast<Set>(setEnds.size() - 1);
  }

  const Graph& graph;
  Graph::Range inputs;
  const std::vector<Use>& uses;
  size_t limit;
  int64_t budget = 0;
  int64_t entryCount = 0;
  std::vector<State> states;
  std::vector<Node> pool;
  std::vector<size_t> setEnds{0};
  std::vector<Node> pending;
  std::vector<Node> found;
};

/// For each node from the first input on, how the outputs need it.
std::vector<Use> findUses(const Graph& graph, Graph::Range inputs, std::span<const Node> outputs) {
  std::vector<Use> uses(graph.size() - inputs.first);
  for (const Node output : outputs)
    if (output >= inputs.first) uses[output - inputs.first] = Use::Output;
  for (Node node = graph.size(); node-- > inputs.last;) {
    if (uses[node - inputs.first] == Use::None) continue;
    for (const Node operand : {graph[node].left, graph[node].right}) {
      if (operand < inputs.first) continue;
      Use& use = uses[operand - inputs.first];
      if (use != Use::Output) use = use == Use::None ? Use::Once : Use::Shared;
    }
  }
  return uses;
}

} // namespace

void findReachedInputs(const Graph& graph, Graph::Range inputs, std::span<const Node> outputs, Array<int64_t>& starts,
                       Array<int64_t>& indices) {
  const std::vector<Use> uses = findUses(graph, inputs, outputs);
  for (size_t limit = 32;; limit *= 8) {
    Search search(graph, inputs, uses, limit);
    if (search.run()) return search.write(outputs, starts, indices);
  }
}

} // namespace talus::runtime
