#include "passes/analysis/CallGraph.h"

#include <algorithm>
#include <limits>
#include <unordered_map>

namespace talus {
namespace {

/// Tarjan's algorithm, with a stack of its own because call chains may be long.
class ComponentSearch {
public:
  explicit ComponentSearch(FunctionRef<bool(const Function&)> isDone) : isDone(isDone) {}

  void searchFrom(Function* root) {
    if (isDone(*root) || positions.contains(root)) return;
    enter(root);
    while (!path.empty()) {
      if (path.back().callees.empty())
        leave();
      else
        followNextEdge();
    }
  }

  std::vector<Component> components;

private:
  static constexpr size_t finished = std::numeric_limits<size_t>::max();

  struct Visit {
    size_t position;
    /// The earliest open function that it reaches.
    size_t earliest;
    std::vector<Function*> callees;
  };

  void enter(Function* function) {
    positions[function] = open.size();
    path.push_back({open.size(), finished, referencedFunctions(*function)});
    open.push_back(function);
  }

  void followNextEdge() {
    Visit& visit = path.back();
    Function* callee = visit.callees.back();
    visit.callees.pop_back();
    if (isDone(*callee)) return;
    if (auto seen = positions.find(callee); seen != positions.end())
      visit.earliest = std::min(visit.earliest, seen->second);
    else
      enter(callee);
  }

  void leave() {
    size_t position = path.back().position;
    size_t earliest = path.back().earliest;
    path.pop_back();
    if (earliest < position) {
      path.back().earliest = std::min(path.back().earliest, earliest);
      return;
    }
    components.push_back({{open.rbegin(), open.rend() - static_cast<ptrdiff_t>(position)}, earliest == position});
    for (Function* member : components.back().members) positions[member] = finished;
    open.resize(position);
  }

  FunctionRef<bool(const Function&)> isDone;
  std::unordered_map<const Function*, size_t> positions;
  std::vector<Function*> open;
  std::vector<Visit> path;
};

} // namespace

std::vector<Function*> referencedFunctions(const Function& function) {
  std::vector<Function*> functions;
  walk(function, [&](const Inst& inst) {
    if (inst.op == Op::FunctionRef) functions.push_back(inst.as<op::FunctionRef>().function);
  });
  return functions;
}

std::vector<Component> componentsBottomUp(const std::vector<Function*>& roots,
                                          FunctionRef<bool(const Function&)> isDone) {
  ComponentSearch search(isDone);
  for (Function* root : roots) search.searchFrom(root);
  return std::move(search.components);
}

std::vector<Component> componentsBottomUp(const std::vector<Function*>& roots) {
  return componentsBottomUp(roots, [](const Function&) { return false; });
}

} // namespace talus
