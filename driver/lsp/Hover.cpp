// What a name is, and what the compiler makes of a loop.
#include "driver/lsp/Features.h"

#include <llvm/ADT/StringExtras.h>

namespace talus::lsp {
namespace {

/// Copies source text up to a body, with one blank for each run of spaces and comments.
Signature copyHeader(std::string_view source, Span span, const std::vector<ast::VarDecl*>& parameters) {
  Signature header;
  int depth = 0;
  bool needsBlank = false, isInString = false;
  source = source.substr(0, span.end);
  for (size_t at = span.start; at < source.size() && (source[at] != '{' || depth > 0 || isInString); ++at) {
    char next = source[at];
    if (!isInString && (source.substr(at).starts_with("//") || source.substr(at).starts_with("/*"))) {
      at = source[at + 1] == '/' ? source.find_first_of("\r\n", at) : std::min(source.find("*/", at), span.end) + 1;
      if (at >= source.size()) break;
      next = ' ';
    }
    if (llvm::isSpace(next) && !isInString) {
      needsBlank = !header.text.ends_with('(');
      continue;
    }
    if (std::exchange(needsBlank, false) && next != ')') header.text += ' ';
    size_t count = header.parameters.size();
    if (count < parameters.size() && parameters[count]->extent.start == at)
      header.parameters.push_back({header.text.size(), header.text.size()});
    // An interface says only that there is a default value.
    if (constexpr std::string_view unknown = "_default";
        source.substr(at).starts_with(unknown) && header.text.ends_with("= ")) {
      header.text += "…";
      at += unknown.size() - 1;
    } else {
      header.text += next;
    }
    if (!header.parameters.empty() && at < parameters[header.parameters.size() - 1]->extent.end)
      header.parameters.back().end = header.text.size();
    if (next == '"' && source[at - 1] != '\\') isInString = !isInString;
    if (!isInString) depth += (next == '(' || next == '[') - (next == ')' || next == ']');
  }
  return header;
}

std::string typeText(const ast::Type* inferred, const ast::TypeRepr* written) {
  return inferred && !inferred->hasError ? inferred->str() : spell(written);
}

/// For a case, and for a function that the checker made.
Signature listParameters(std::string name, const std::vector<ast::VarDecl*>& parameters) {
  Signature signature{std::move(name) + "("};
  for (const ast::VarDecl* each : parameters) {
    if (!signature.parameters.empty()) signature.text += ", ";
    size_t start = signature.text.size();
    signature.text += format("{}{}{}{}", each->label, each->label.empty() ? "" : ": ",
                             typeText(each->type, each->annotation), each->defaultFunction ? " = …" : "");
    signature.parameters.push_back({start, signature.text.size()});
  }
  signature.text += ")";
  return signature;
}

std::string namesOf(const std::vector<ast::VarDecl*>& parameters) {
  return ast::join(parameters, [](const ast::VarDecl* each) { return format("`{}`", each->name); });
}

/// A paragraph for each derivative that the function has or gives.
std::string derivativesOf(const ast::FuncDecl& function, Analysis& analysis) {
  std::string text;
  bool isPublic = function.access == ast::Access::Public;
  for (const ast::Differentiability& each : function.differentiability)
    text += format("\n\n{} with respect to {}: forward and reverse, up to order {}.",
                   isPublic ? "Exports derivatives" : "Differentiable", namesOf(each.wrt), each.order);
  for (const ast::DerivativeRule& rule : function.rules)
    text += format("\n\nThe {} of `{}` with respect to {}.", rule.isPullback ? "pullback" : "differential",
                   ast::fullName(*rule.original), namesOf(rule.wrt));
  if (!function.module || function.module->isCore()) return text;
  std::vector<const ast::Module*> modules{&analysis.tree->module};
  for (const auto& [name, import] : analysis.tree->imports) modules.push_back(import);
  auto addRules = [&](const ast::Decl* decl) {
    if (const auto* other = decl->as<ast::FuncDecl>())
      for (const ast::DerivativeRule& rule : other->rules)
        if (rule.original == &function)
          text += format("\n\nHas the hand-written {} `{}`, with respect to {}.",
                         rule.isPullback ? "pullback" : "differential", other->name, namesOf(rule.wrt));
  };
  for (const ast::Module* module : modules)
    for (const ast::Stmt* statement : module->statements)
      if (const auto* declaration = statement->as<ast::DeclStmt>()) {
        addRules(declaration->decl);
        if (const auto* nominal = declaration->decl->as<ast::NominalDecl>()) llvm::for_each(nominal->members, addRules);
        if (const auto* extension = declaration->decl->as<ast::ExtensionDecl>())
          llvm::for_each(extension->members, addRules);
      }
  if (!isPublic || function.isRequirement) return text;
  if (function.travels) return text + "\n\nIts body travels to importers, who differentiate it themselves.";
  return text.empty() ? "\n\nExports no derivatives." : text;
}

/// What a generic declaration's parameters stand for at this use.
std::string instanceOf(const Mention& mention) {
  if (!mention.value) return "";
  if (const auto* call = mention.value->as<ast::CallExpr>(); call && !call->callee.genericArguments.empty()) {
    std::vector<std::string> bindings;
    for (auto [parameter, argument] : llvm::zip(call->callee.decl->generics, call->callee.genericArguments))
      if (!argument->hasError && argument != parameter.type)
        bindings.push_back(format("`{}` = `{}`", parameter.name, *argument));
    return bindings.empty() ? "" : format("\n\nHere {}.", llvm::join(bindings, ", "));
  }
  const auto* property = mention.decl->as<ast::PropertyDecl>();
  const ast::Type* type = mention.value->type;
  return property && type != property->type && !type->hasError ? format("\n\nHere it is `{}`.", *type) : "";
}

std::string code(std::string_view text) { return format("```talus\n{}\n```", text); }

std::string describe(const ast::Decl& decl, Analysis& analysis) {
  Definition written = analysis.definitionOf(decl);
  std::string text = code(signatureOf(decl, written).text);
  if (!written.decl->documentation.empty()) text += format("\n\n{}", written.decl->documentation);
  const auto* property = decl.as<ast::PropertyDecl>();
  if (const ast::FuncDecl* function = property ? property->getter : decl.as<ast::FuncDecl>())
    text += derivativesOf(*function, analysis);
  return text;
}

std::string describe(const Mention& mention, const syntax::Token& token, Analysis& analysis) {
  switch (mention.kind) {
  case Mention::Kind::Module: return code(format("import {}", mention.module->name));
  case Mention::Kind::TupleElement:
    return mention.value ? code(format("{}: {}", token.text, *mention.value->type)) : "";
  case Mention::Kind::Label: {
    const ast::Decl& parameter =
        mention.decl->is<ast::VarDecl>() ? *mention.decl : *sema::parametersOf(*mention.decl)[mention.index];
    return code(signatureOf(parameter, {&parameter}).text);
  }
  case Mention::Kind::GenericParameter: {
    const std::vector<ast::GenericParameter>& all = ast::asGeneric(mention.decl)->generics;
    auto found = std::ranges::find(all.rbegin(), all.rend(), token.text, &ast::GenericParameter::name);
    std::string bounds = found == all.rend() ? ""
                                             : ast::join(
                                                   ast::mostSpecific(found->declared->protocols),
                                                   [](const auto* each) { return each->name; }, " & ");
    return code(format("<{}{}{}>", token.text, bounds.empty() ? "" : ": ", bounds));
  }
  case Mention::Kind::Declaration: break;
  }
  const ast::Decl& decl = *mention.decl;
  std::string text = describe(decl, analysis);
  bool callsInitializer = mention.callee && !mention.isGuessed && !decl.is<ast::CaseDecl>() &&
                          mention.callee->role == ast::FuncRole::Initializer && mention.callee != &decl;
  if (callsInitializer) text += "\n\n" + describe(*mention.callee, analysis);
  text += instanceOf(mention);
  if (decl.module && decl.module->isInterface) text += format("\n\nFrom `{}`.", decl.module->name);
  return text;
}

/// The entries of `--explain` for the loop on this line. Each starts with its place, and goes on in indented lines.
std::string describeLoop(Workspace& workspace, const std::string& path, unsigned line) {
  auto document = workspace.documents.find(path);
  if (document == workspace.documents.end()) return "";
  std::optional<std::string>& explanation = document->second.explanation;
  if (!explanation) explanation = checkAndExplain(workspace, path, [](json::Array, const std::vector<std::string>&) {});
  std::string text, place = format("  {}:{}: ", path, line);
  llvm::StringRef heading;
  bool isInEntry = false;
  for (llvm::StringRef each : llvm::split(*explanation, '\n')) {
    if (!each.starts_with(" ")) heading = each;
    if (isInEntry && each.consume_front("    ")) {
      text += format("  - {}\n", each.str());
      continue;
    }
    isInEntry = each.consume_front(place) && each.contains(" loop");
    if (!isInEntry) continue;
    if (!heading.empty()) text += format("\n**{}**\n", heading.split(" (").first.rtrim(':').str());
    heading = {};
    text += format("- {}\n", each.str());
  }
  return llvm::StringRef(text).trim().str();
}

} // namespace

Signature signatureOf(const ast::Decl& checked, const Definition& written) {
  if (const auto* variable = checked.as<ast::VarDecl>()) {
    bool isParameter = variable->isParameter || variable->annotation ? !variable->isTopLevel : false;
    return {format("{}{}: {}{}",
                   isParameter           ? ""
                   : variable->isMutable ? "var "
                                         : "let ",
                   checked.name, variable->isInout ? "inout " : "", typeText(variable->type, variable->annotation))};
  }
  if (const auto* property = checked.as<ast::PropertyDecl>(); property && !property->isSubscript) {
    const auto& source = written.decl->cast<ast::PropertyDecl>();
    std::string_view accessors = !source.isMutable || !property->getter ? ""
                                 : property->setter                     ? " { get set }"
                                                                        : " { get }";
    return {format("{}{}{} {}: {}{}", property->isNoDerivative ? "@noDerivative " : "",
                   checked.isStatic ? "static " : "", source.isMutable ? "var" : "let", checked.name,
                   typeText(property->type, property->annotation), accessors)};
  }
  if (const auto* enumCase = checked.as<ast::CaseDecl>()) {
    std::string name = format("case {}", checked.name);
    return enumCase->payload.empty() ? Signature{name} : listParameters(name, enumCase->payload);
  }
  ast::Extent extent = written.decl->extent;
  if (extent.end != 0)
    return copyHeader(written.text, {extent.afterAttributes, extent.end}, sema::parametersOf(*written.decl));
  if (checked.is<ast::FuncDecl>()) return listParameters(std::string(checked.name), sema::parametersOf(checked));
  return {format("struct {}", checked.name)};
}

json::Value hover(const Request& request) {
  Analysis& analysis = request.analyze(request.text(), request.cursor());
  const syntax::Token* token = analysis.tokenAt(request.cursor());
  if (!token) return nullptr;
  std::string text;
  if (std::optional<Mention> mention = analysis.meaningOf(*token))
    text = describe(*mention, *token, analysis);
  else if (token->is("for") || token->is("while") || token->is("repeat"))
    text = describeLoop(request.workspace, analysis.path, token->line);
  if (text.empty()) return nullptr;
  return json::Object{{"contents", markdown(text)}, {"range", rangeOf(analysis.text, {token->start, token->end})}};
}

} // namespace talus::lsp
