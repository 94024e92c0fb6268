#include "ir/text/Printer.h"

#include "ir/UsedNominals.h"
#include "ir/text/InstPrinter.h"
#include "ir/text/Syntax.h"
#include "support/Format.h"

#include <algorithm>

namespace talus {
namespace {

using namespace text;

/// A place in `usualFile` is only a line and a column.
std::string locationText(Location location, std::string_view usualFile) {
  std::string text;
  for (; location; location = location.caller()) {
    text += text.empty() ? " loc " : " at ";
    if (location.file() != usualFile) text += quoted(location.file()) + ":";
    text += format("{}:{}", location.line(), location.column());
    if (location.caller()) text += " in " + quoted(location.inlinedFunction());
  }
  return text;
}

std::string flag(bool isSet, std::string_view word) { return isSet ? format(" [{}]", word) : ""; }
std::string publicFlag(Linkage linkage) { return flag(linkage == Linkage::Public, "public"); }
std::string homeText(std::string_view home, std::string_view module) {
  return home == module ? "" : format(" [home {}]", wordOrQuoted(home));
}

class FunctionPrinter {
public:
  FunctionPrinter(const Function& function, std::string& out) : function(function), names(function), out(out) {}

  void print(std::string_view module) {
    out += "func " + symbol(function.name);
    if (function.genericCount != 0) out += format("<{}>", function.genericCount);
    out += format("({}) -> ({})", parameters(), typeList(function.results));
    printAttributes(module);
    out += locationText(function.location, "");
    if (!function.isDeclaration()) printBlocks(function.blocks, 0);
    out += '\n';
  }

private:
  std::string parameters() {
    std::string text;
    for (size_t i = 0; i < function.parameters.size(); ++i) {
      text += format("{}{}", i ? ", " : "", function.parameters[i].owned ? "owned " : "");
      if (!function.isDeclaration() && i < function.entry().arguments.size())
        text += names.name(function.entry().arguments[i]) + ": ";
      text += typeList({function.parameters[i].type});
    }
    return text;
  }

  void printAttributes(std::string_view module) {
    out += publicFlag(function.linkage);
    out += flag(function.convention != Convention::Talus, conventionSpellings[static_cast<int>(function.convention)]);
    for (const HeaderFlag& entry : headerFlags) out += flag(function.*entry.field, entry.spelling);
    for (const DifferentiableAttribute& attribute : function.differentiable)
      out += format(" [differentiable wrt {}{}]", indexList(attribute.parameters),
                    attribute.order == 1 ? "" : format(" order {}", attribute.order));
    for (const Rule& rule : function.rules)
      out += format(" [rule {} wrt {} {}{}]", spelling(rule.kind), indexList(rule.parameters), symbol(rule.thunk->name),
                    rule.linkage == Linkage::Public ? " public" : "");
    if (!function.parameterOrigins.empty()) out += format(" [origins {}]", indexList(function.parameterOrigins));
    if (!function.sourceName.empty()) out += format(" [name {}]", quoted(function.sourceName));
    out += homeText(function.home, module);
    // These stand apart so that `[differentiable …]` has one form, wherever it was written.
    for (size_t i = 0; i < function.differentiable.size(); ++i)
      if (Location location = function.differentiable[i].location)
        out += format(" [attribute {}{}]", i, locationText(location, ""));
  }

  static bool isBranchedTo(const Region& region, const Block* target) {
    return std::ranges::any_of(region, [&](const Block* block) {
      return std::ranges::any_of(block->insts, [&](const Inst* inst) {
        return std::ranges::count(inst->successors, target, &Successor::block) != 0;
      });
    });
  }

  /// The caller has printed the entry's arguments.
  void printBlocks(const Region& region, size_t indent) {
    out += " {\n";
    for (const Block* block : region) {
      bool isEntry = block == region.front();
      if (!isEntry || region.size() > 1 || isBranchedTo(region, block)) {
        out.append(indent, ' ').append(names.label(block));
        if (!isEntry && !block->arguments.empty()) out += "(" + names.typedNames(block->arguments) + ")";
        out += ":\n";
      }
      for (const Inst* inst : block->insts) printInst(*inst, indent + 2);
    }
    out.append(indent, ' ') += '}';
  }

  void printInst(const Inst& inst, size_t indent) {
    out.append(indent, ' ').append(names.line(inst)).append(locationText(inst.location, function.location.file()));
    for (const Region& region : inst.regions) {
      if (&region != &inst.regions.front()) out += " else";
      if (!region.empty() && !region.front()->arguments.empty())
        out += " (" + names.typedNames(region.front()->arguments) + ")";
      printBlocks(region, indent);
    }
    out += '\n';
  }

  const Function& function;
  InstPrinter names;
  std::string& out;
};

std::string nominalText(const NominalDecl& decl, bool isExternal) {
  std::string text = format("{} ${}", decl.isEnum ? "enum" : "struct", decl.name);
  if (decl.genericCount != 0) text += format("<{}>", decl.genericCount);
  text += flag(decl.isDifferentiable, "differentiable") + flag(isExternal, "external") + " {";
  for (const Member& member : decl.members)
    text += format("{} {}: {}{}{}{}", &member == &decl.members.front() ? "" : ",", wordOrQuoted(member.name),
                   member.type, flag(member.noDerivative, "no_derivative"), flag(member.isShape, "shape"),
                   flag(member.isIndirect, "indirect"));
  return text + " }";
}

std::string witnessText(const Witness& witness, std::string_view module) {
  std::string text = format("differentiability_witness{}{} [wrt {}] [results {}] [order {}]",
                            publicFlag(witness.linkage), flag(witness.isSerialized, "serialized"),
                            indexList(witness.parameters), indexList(witness.results), witness.order);
  if (witness.missing != DerivativeKind::Original) text += format(" [missing {}]", spelling(witness.missing));
  text += flag(witness.hasTrace, "traced") + homeText(witness.home, module) + " " + symbol(witness.original);
  if (!witness.isDefinition) return text + "\n";
  text += " {\n";
  if (!witness.jvp.empty()) text += format("  jvp: {}\n", symbol(witness.jvp));
  if (!witness.vjp.empty()) text += format("  vjp: {}\n", symbol(witness.vjp));
  if (!witness.trace.empty()) text += format("  trace: {}\n", symbol(witness.trace));
  return text + "}\n";
}

std::string declarationsText(const Module& module) {
  std::string text;
  for (const InterfaceEntry& entry : module.interface)
    text += format("interface {} {}\n", quoted(entry.name), quoted(entry.text));
  for (const std::string& name : module.nominals)
    if (const NominalDecl* decl = findNominal(name)) text += nominalText(*decl, false) + "\n";
  for (const NominalDecl* decl : externalNominals(module)) text += nominalText(*decl, true) + "\n";
  for (const Global& global : module.globals)
    text += format("global {} : {}{}{}\n", quoted(global.name), global.type, publicFlag(global.linkage),
                   flag(!global.isDefinition, "external"));
  for (const Conformance& conformance : module.conformances)
    text += format("conformance {} {} {}\n", quoted(conformance.type), quoted(conformance.requirement),
                   symbol(conformance.function->name));
  for (const Witness& witness : module.witnesses) text += witnessText(witness, module.name);
  return text;
}

} // namespace

std::string printModule(const Module& module) {
  std::string out = format("module {}{}\n", wordOrQuoted(module.name), flag(module.isProgram, "program"));
  for (const std::string& name : module.imports) out += format("import {}\n", wordOrQuoted(name));
  if (std::string declarations = declarationsText(module); !declarations.empty()) out += "\n" + declarations;
  for (const Function* function : module.functions()) FunctionPrinter(*function, out += '\n').print(module.name);
  return out;
}

std::string printNominal(const NominalDecl& decl) { return nominalText(decl, false); }

std::string printFunction(const Function& function) {
  std::string out;
  FunctionPrinter(function, out).print(function.home);
  return out;
}

} // namespace talus
