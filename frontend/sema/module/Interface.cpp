// A module's interface is source text, so that an importer reads it with the ordinary parser and checker.
#include "frontend/sema/module/Interface.h"

#include "frontend/ast/ExternC.h"
#include "frontend/sema/decls/Names.h"
#include "frontend/sema/decls/Testable.h"
#include "frontend/syntax/Lexer.h"

#include <algorithm>
#include <set>

namespace talus::sema {
namespace {

std::string_view keywordOf(const NominalDecl& nominal) {
  return isProtocol(&nominal) ? "protocol" : isEnum(&nominal) ? "enum" : "struct";
}

/// A declared name as it must be written: between backquotes if it is a keyword.
std::string written(Name name) {
  bool needsQuotes = syntax::isKeyword(name) && !syntax::isAmong(name, "_ init subscript");
  return needsQuotes ? format("`{}`", name) : std::string(name);
}

std::string_view defaultOf(const VarDecl& parameter) { return parameter.defaultFunction ? " = _default" : ""; }

bool isRequirement(const Decl& decl) { return decl.parent && isProtocol(decl.parent->as<NominalDecl>()); }

std::string docLines(Name documentation) {
  std::string lines;
  while (!documentation.empty()) {
    Name line = documentation.substr(0, documentation.find('\n'));
    lines += format("///{}{}\n", line.empty() ? "" : " ", line);
    documentation.remove_prefix(std::min(line.size() + 1, documentation.size()));
  }
  return lines;
}

class Printer {
public:
  explicit Printer(const Module& module) : module(module) {
    for (const NominalDecl* type : module.types) ownTypeNames.insert(type->name);
  }

  /// The module's own types that the text so far names.
  std::set<const NominalDecl*> mentioned;

  std::string print(const Decl& decl) {
    std::string marks = docLines(decl.documentation) + (isMarked(decl, "_testable") ? "@_testable " : "");
    return marks + (decl.isYielding && !(decl.parent && decl.parent->isYielding) ? "@_yielding " : "") +
           printPlain(decl);
  }

  std::string printPlain(const Decl& decl) {
    switch (decl.kind) {
    case DeclKind::Import: return format("import {}", decl.name);
    case DeclKind::Var: return format("public let {}: {}", written(decl.name), type(decl.cast<VarDecl>().type));
    case DeclKind::Func: return attributes(decl.cast<FuncDecl>(), "\n") + function(decl.cast<FuncDecl>());
    case DeclKind::Property: return property(decl.cast<PropertyDecl>(), true);
    case DeclKind::Case: {
      const std::vector<VarDecl*>& payload = decl.cast<CaseDecl>().payload;
      auto value = [&](const VarDecl* each) {
        return format("{}{}{}{}", each->label, each->label.empty() ? "" : ": ", type(each->type), defaultOf(*each));
      };
      return (decl.cast<CaseDecl>().isIndirect ? "indirect case " : "case ") + written(decl.name) +
             (payload.empty() ? "" : format("({})", join(payload, value)));
    }
    case DeclKind::Nominal: {
      const auto& nominal = decl.cast<NominalDecl>();
      return format("{}{} {}{}", modifiers(decl), keywordOf(nominal), written(decl.name), genericParameters(nominal)) +
             body(nominal, nominal.members);
    }
    case DeclKind::Extension: {
      const auto& extension = decl.cast<ExtensionDecl>();
      return "extension " + path(*extension.nominal) + body(extension, extension.members);
    }
    case DeclKind::TypeAlias: break;
    }
    const auto& alias = decl.cast<TypeAliasDecl>();
    if (!alias.aliased) return format("associatedtype {}", alias.name);
    return format("{}typealias {}{} = {}", modifiers(decl), written(alias.name), genericParameters(alias),
                  type(alias.type));
  }

  std::string function(const FuncDecl& decl) {
    std::string text = modifiers(decl) + (decl.isMutating ? "mutating " : "");
    bool isInitializer = decl.role == FuncRole::Initializer, isOperator = isOperatorName(decl.name);
    text += isInitializer ? (decl.isFailable ? "init?" : "init")
                          : format("func {}{}", written(decl.name), isOperator ? " " : "");
    text += genericParameters(decl) + parameters(decl.parameters, isOperator);
    if (!isInitializer && !decl.result->isVoid()) text += " -> " + type(decl.result);
    return text + whereClause(decl);
  }

  std::string property(const PropertyDecl& decl, bool withAttributes) {
    std::string text =
        format("{}{}{}", decl.isNoDerivative ? "@noDerivative " : "", decl.isShape ? "@_shape " : "", modifiers(decl));
    if (decl.hasPrivateSetter) text += "private(set) ";
    if (decl.isSubscript)
      text += format("subscript{}{} -> {}{}", genericParameters(decl), parameters(decl.getter->parameters, true),
                     type(decl.type), whereClause(decl));
    else
      text += format("{} {}: {}", decl.isMutable || decl.getter ? "var" : "let", written(decl.name), type(decl.type));
    if (!decl.getter) return decl.defaultFunction ? text + " = _default" : text;
    auto accessor = [&](const FuncDecl* each, std::string_view word) {
      return each ? format("{}{} ", withAttributes ? attributes(*each, " ") : "", word) : "";
    };
    return format("{} { {}{}}", text, accessor(decl.getter, "get"), accessor(decl.setter, "set"));
  }

private:
  std::string name(const NominalDecl& decl) {
    if (decl.module == &module) mentioned.insert(&decl);
    bool isPlain = decl.module == &module || (decl.module->isCore() && !isShadowed(decl.name));
    return isPlain ? written(decl.name) : format("{}.{}", decl.module->name, written(decl.name));
  }

  bool isShadowed(Name coreName) const {
    auto declaresIt = [&](const Module* import) {
      return !import->isCore() && std::ranges::count(import->types, coreName, &NominalDecl::name) != 0;
    };
    return ownTypeNames.contains(coreName) || std::ranges::any_of(module.imports, declaresIt);
  }

  std::string path(const NominalDecl& decl) {
    return ownerOf(decl) ? format("{}.{}", path(*ownerOf(decl)), decl.name) : name(decl);
  }

  std::string type(const Type* checked) {
    // An editor also prints the interface of a module that has errors.
    if (!checked) return "_";
    return spell(*checked, [&](const NominalDecl& decl) { return name(decl); });
  }

  std::string modifiers(const Decl& decl) {
    bool isPublic = decl.access == Access::Public && !isRequirement(decl);
    return format("{}{}", isPublic ? "public " : "", decl.isStatic && decl.name != "init" ? "static " : "");
  }

  /// Those of `protocols` that `known` lacks, and that no other implies.
  std::string protocolList(const std::vector<NominalDecl*>& protocols, const std::vector<NominalDecl*>& known,
                           std::string_view separator) {
    std::vector<NominalDecl*> shown = mostSpecific(protocols);
    std::erase_if(shown, [&](const NominalDecl* each) { return std::ranges::count(known, each) != 0; });
    return join(shown, [&](const NominalDecl* each) { return name(*each); }, separator);
  }

  static const GenericDecl* outerGenerics(const GenericDecl& decl) {
    return decl.is<ExtensionDecl>() ? decl.cast<ExtensionDecl>().nominal : asGeneric(decl.parent);
  }

  std::string genericParameters(const GenericDecl& decl) {
    size_t first = outerGenerics(decl) ? outerGenerics(decl)->generics.size() : 0;
    std::string text;
    for (size_t i = 0; i < decl.ownGenerics.size(); ++i) {
      const GenericParameter& parameter = decl.generics[first + i];
      std::string bounds = protocolList(parameter.declared->protocols, {}, " & ");
      text += format("{}{}{}{}", i ? ", " : "<", parameter.name, bounds.empty() ? "" : ": ", bounds);
    }
    return text.empty() ? text : text + ">";
  }

  std::string whereClause(const GenericDecl& decl) {
    if (isProtocol(decl.as<NominalDecl>())) return "";
    const GenericDecl* outer = outerGenerics(decl);
    size_t first = outer ? outer->generics.size() : 0;
    std::vector<std::string> clauses;
    for (size_t i = 0; i < decl.generics.size(); ++i) {
      const GenericParameter& parameter = decl.generics[i];
      const GenericParameter* inherited = i < first ? &outer->generics[i] : nullptr;
      if (inherited || i >= first + decl.ownGenerics.size()) {
        // The elements of an extension of `Matrix` would be read back as `Real` if it said nothing of them.
        bool isImplied = inherited && !(decl.is<ExtensionDecl>() && isGrid(decl.cast<ExtensionDecl>().nominal));
        std::string bounds =
            protocolList(parameter.declared->protocols,
                         isImplied ? inherited->declared->protocols : std::vector<NominalDecl*>(), " & ");
        if (!bounds.empty()) clauses.push_back(format("{}: {}", parameter.name, bounds));
      }
      if (parameter.type != parameter.declared && (!inherited || inherited->type == inherited->declared))
        clauses.push_back(format("{} == {}", parameter.name, type(parameter.type)));
    }
    return clauses.empty() ? "" : " where " + join(clauses, std::identity());
  }

  std::string parameters(const std::vector<VarDecl*>& all, bool isUnlabelledByDefault) {
    auto parameter = [&](const VarDecl* each) {
      Name name = each->name.empty() ? "_" : each->name;
      Name implied = isUnlabelledByDefault ? Name() : name;
      std::string label = each->label == implied ? "" : format("{} ", each->label.empty() ? "_" : each->label);
      std::string annotation = each->isVariadic ? type(each->type->arguments[0]) + "..." : type(each->type);
      return format("{}{}: {}{}{}", label, written(name), each->isInout ? "inout " : "", annotation, defaultOf(*each));
    };
    return "(" + join(all, parameter) + ")";
  }

  static std::string wrt(const std::vector<VarDecl*>& parameters, const FuncDecl& decl) {
    std::string list = join(parameters, [&](const VarDecl* each) {
      bool isNamed = !each->name.empty() && each->name != "_";
      return isNamed ? written(each->name)
                     : std::to_string(std::ranges::find(decl.parameters, each) - decl.parameters.begin());
    });
    return parameters.size() == 1 ? list : "(" + list + ")";
  }

  std::string attributes(const FuncDecl& decl, std::string_view separator) {
    std::string text;
    auto add = [&](bool isPresent, const std::string& attribute) {
      if (isPresent) text += format("@{}{}", attribute, separator);
    };
    for (const Differentiability& each : decl.differentiability)
      add(true, format("differentiable(reverse, wrt: {}{})", wrt(each.wrt, decl),
                       each.order > 1 ? format(", order: {}", each.order) : ""));
    for (const DerivativeRule& rule : decl.rules) {
      const FuncDecl& original = *rule.original;
      bool isForeign = !ownerOf(original) && original.module != &module && !isOperatorName(original.name);
      bool isOfOtherType = ownerOf(original) && ownerOf(original) != ownerOf(decl) && !isOperatorName(original.name);
      Name qualifier = isForeign ? original.module->name : isOfOtherType ? ownerOf(original)->name : "";
      add(original.access == Access::Public,
          format("derivative(of: {}{}{}, wrt: {})", qualifier, qualifier.empty() ? "" : ".", written(original.name),
                 wrt(rule.wrt, decl)));
    }
    add(decl.travels && decl.generics.empty() && !decl.isTransparent, "inlinable");
    add(decl.isExternC, cSymbolOf(decl) == decl.name ? "extern(c)" : format("extern(c, \"{}\")", cSymbolOf(decl)));
    add(decl.isRecomputed, "recompute");
    add(decl.isTransparent, "_transparent");
    add(decl.isPure, "_pure");
    add(decl.isDisfavored, "_disfavored");
    add(decl.isElementwise, "_elementwise");
    add(decl.describesArguments, "_describing");
    add(!decl.builtin.empty(), format("_builtin(\"{}\")", escaped(decl.builtin)));
    add(!decl.runtimeName.empty(), format("_runtime(\"{}\")", escaped(decl.runtimeName)));
    return text;
  }

  static std::string escaped(Name text) {
    std::string result;
    for (char each : text)
      result += each == '\n' ? "\\n" : each == '"' || each == '\\' ? std::string{'\\', each} : std::string{each};
    return result;
  }

  /// An importer needs the layout of a type, and must know whether it has the memberwise initializer.
  static bool isShown(const Decl& member) {
    const auto* property = member.as<PropertyDecl>();
    if (member.is<ExtensionDecl>()) return false;
    return member.access == Access::Public || isRequirement(member) || (property && !property->getter) ||
           (member.name == "init" && member.parent->is<NominalDecl>()) || !(property || member.is<FuncDecl>());
  }

  std::string body(const GenericDecl& decl, const DeclList& members) {
    const auto* nominal = decl.as<NominalDecl>();
    std::vector<NominalDecl*> protocols = nominal ? nominal->protocols : decl.cast<ExtensionDecl>().protocols;
    std::string text = join(protocols, [&](const NominalDecl* each) { return name(*each); });
    text = format("{}{}{} {\n", text.empty() ? "" : ": ", text, whereClause(decl));
    for (const Decl* member : members) {
      if (!isShown(*member)) continue;
      text += "    ";
      for (char each : print(*member)) text += each == '\n' ? "\n    " : std::string{each};
      text += "\n";
    }
    return text + "}";
  }

  const Module& module;
  std::set<Name> ownTypeNames;
};

DeclList topLevelDeclarations(const Module& module) {
  DeclList decls;
  for (Stmt* stmt : module.statements) {
    if (auto* declaration = stmt->as<DeclStmt>()) decls.push_back(declaration->decl);
    std::ranges::copy_if(variablesOf(*stmt), back_inserter(decls), &VarDecl::isGlobal);
  }
  return decls;
}

/// Whether an importer needs `decl`, given the types that it needs.
bool isNeeded(const Decl& decl, const std::set<const NominalDecl*>& mentioned, const Module& module) {
  const auto* extension = decl.as<ExtensionDecl>();
  if (!extension)
    return decl.is<ImportDecl>() || decl.access == Access::Public || mentioned.contains(decl.as<NominalDecl>());
  const NominalDecl* outermost = extension->nominal;
  if (!outermost) return false;
  while (ownerOf(*outermost)) outermost = ownerOf(*outermost);
  if (outermost->module == &module && !isNeeded(*outermost, mentioned, module)) return false;
  return !extension->protocols.empty() || std::ranges::any_of(extension->members, [](const Decl* member) {
    return member->access == Access::Public || member->is<NominalDecl>() || member->is<TypeAliasDecl>();
  });
}

} // namespace

std::string printRequirement(const Decl& member) {
  Printer printer(*member.module);
  return member.is<FuncDecl>() ? printer.function(member.cast<FuncDecl>())
                               : printer.property(member.cast<PropertyDecl>(), false);
}

std::vector<PrintedDeclaration> printInterface(const Module& module) {
  Printer printer(module);
  DeclList decls = topLevelDeclarations(module);
  std::vector<std::string> texts(decls.size());
  // An internal type is printed once something that is printed names it.
  size_t mentionedBefore;
  do {
    mentionedBefore = printer.mentioned.size();
    for (size_t i = 0; i < decls.size(); ++i)
      if (texts[i].empty() && isNeeded(*decls[i], printer.mentioned, module))
        texts[i] = printer.print(*decls[i]) + "\n";
  } while (printer.mentioned.size() != mentionedBefore);
  std::vector<PrintedDeclaration> printed;
  for (size_t i = 0; i < decls.size(); ++i)
    if (!texts[i].empty()) printed.push_back({std::string(decls[i]->name), std::move(texts[i])});
  return printed;
}

} // namespace talus::sema
