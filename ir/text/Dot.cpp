#include "ir/text/Dot.h"

#include "ir/text/InstPrinter.h"
#include "support/Format.h"

namespace talus {
namespace {

std::string label(std::string_view text) {
  std::string escaped = "label=\"";
  for (char c : text) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += c == '&' ? "&amp;" : std::string(1, c);
  }
  return escaped + '"';
}

std::string_view fillColor(const Inst& inst) {
  if (inst.has(InReverseMode)) return "mistyrose";
  if (inst.has(InForwardMode)) return "lightcyan";
  return effectOf(inst.op) == Effect::Terminator || effectOf(inst.op) == Effect::Nested ? "gray90" : "white";
}

/// Solid edges carry values, and dashed ones control.
class FunctionGraph {
public:
  FunctionGraph(const Function& function, size_t number, std::string& out)
      : function(function), names(function), prefix(format("f{}_", number)), out(out) {}

  void print() {
    open(function.name);
    printRegion(function.blocks, nullptr);
    // An edge inside a cluster would draw both of its ends into that cluster.
    out += "}\n" + edges;
  }

private:
  std::string node(const void* entity) {
    return prefix + std::to_string(nodes.try_emplace(entity, nodes.size()).first->second);
  }

  void open(std::string_view title) {
    out += format("subgraph cluster_{}{} {\n{}\n", prefix, clusters++, label(title));
  }

  void addFlow(ValueSpan values, const Inst& user) {
    for (const Value* value : values)
      edges += format("{} -> {}\n", value->def ? node(value->def) : node(value), node(&user));
  }

  void addControl(const Inst& from, const Inst& to) {
    edges += format("{} -> {} [style=dashed]\n", node(&from), node(&to));
  }

  void printRegion(const Region& region, const Inst* owner) {
    for (const Block* block : region) {
      if (region.size() > 1) open(names.label(block));
      for (Value* argument : block->arguments)
        out += format("{} [shape=ellipse, {}]\n", node(argument), label(names.typedNames({&argument, 1})));
      for (const Inst* inst : block->insts) printInst(*inst);
      if (owner && block->terminator().op == Op::Yield) addControl(block->terminator(), *owner);
      if (region.size() > 1) out += "}\n";
    }
  }

  void printInst(const Inst& inst) {
    for (size_t i = 0; i < inst.regions.size(); ++i) {
      open(inst.op != Op::If ? spelling(inst.op) : i == 0 ? "then" : "else");
      printRegion(inst.regions[i], &inst);
      out += "}\n";
    }
    out += format("{} [fillcolor={}, {}]\n", node(&inst), fillColor(inst), label(names.line(inst)));
    addFlow(inst.operands, inst);
    for (const Successor& successor : inst.successors) {
      addFlow(successor.arguments, inst);
      addControl(inst, *successor.block->insts.front());
    }
  }

  const Function& function;
  text::InstPrinter names;
  std::string prefix;
  std::string& out;
  std::string edges;
  std::unordered_map<const void*, size_t> nodes;
  size_t clusters = 0;
};

} // namespace

std::string printDot(const Module& module) {
  std::string out = format("digraph {\n{}\n", label(module.name));
  out += "fontname=monospace\nnode [shape=box, style=filled, fillcolor=white, fontname=monospace]\n";
  for (size_t i = 0; i < module.functions().size(); ++i)
    if (!module.functions()[i]->isDeclaration()) FunctionGraph(*module.functions()[i], i, out).print();
  return out + "}\n";
}

} // namespace talus
