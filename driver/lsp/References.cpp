// Where a name is declared, where it is used, and renaming it.
#include "driver/lsp/Features.h"
#include "support/Files.h"

#include <llvm/ADT/EquivalenceClasses.h>

namespace talus::lsp {
namespace {

struct Occurrence {
  std::string path;
  Span span;
  /// The definition's.
  Location location;
  bool declares;
};

/// Finds the places that mean what the name at a cursor means.
///
/// Some declarations must have one name, and so count as one: a protocol's requirement and the members that meet it,
/// and the two variables of `if let x {`.
class Search {
public:
  enum class Reach : uint8_t { File, Workspace };

  /// Files that hold `otherName` are checked too.
  Search(Workspace& workspace, const std::string& path, size_t cursor, Reach reach, std::string_view otherName = {}) {
    Analysis analysis(workspace, path, workspace.textOf(path), std::nullopt);
    const syntax::Token* token = analysis.tokenAt(cursor);
    std::optional<Mention> mention = token ? analysis.meaningOf(*token) : std::nullopt;
    if (!mention) return;
    target = identify(*mention, analysis);
    if (!target) return;
    isModule = mention->kind == Mention::Kind::Module;
    name = mention->kind == Mention::Kind::Declaration ? mention->decl->name : token->text;
    if (const ast::NominalDecl* owner = mention->decl && name == "init" ? ast::ownerOf(*mention->decl) : nullptr)
      initializedType = owner->name;
    addFile(analysis);
    for (const std::string& other :
         reach == Reach::File || isLocal(*mention) ? std::set<std::string>() : workspace.sourcesAround(path)) {
      const Text& text = workspace.textOf(other);
      if (other == path || !(holds(text, name) || holds(text, initializedType) || holds(text, otherName))) continue;
      Analysis another(workspace, other, text, std::nullopt);
      addFile(another);
    }
    std::erase_if(occurrences, [&](const Occurrence& each) { return !isTarget(each.location); });
  }

  bool isTarget(Location location) const { return alike.isEquivalent(location.identity(), target.identity()); }

  std::string name;
  Location target;
  bool isModule = false;
  /// In the order of their places within each file.
  std::vector<Occurrence> occurrences;
  /// The declarations that were found to go together with some other.
  std::vector<Location> linked;
  /// For each file that was checked, the checker's errors.
  std::map<std::string, std::vector<std::string>> errors;
  /// A file with errors, in which the name stands somewhere with no known meaning.
  std::string doubtfulFile;

private:
  static bool isLocal(const Mention& mention) {
    if (mention.kind != Mention::Kind::Declaration) return false;
    if (const auto* variable = mention.decl->as<ast::VarDecl>())
      return !variable->isTopLevel && variable->label != variable->name;
    return mention.decl->parent && mention.decl->parent->is<ast::FuncDecl>();
  }

  static bool holds(const Text& text, std::string_view word) {
    const std::string& bytes = text.bytes();
    for (size_t at = word.empty() ? bytes.npos : bytes.find(word); at != bytes.npos; at = bytes.find(word, at + 1))
      if (Span whole = text.wordAt(at);
          ast::isOperatorName(word) || (whole.start == at && whole.end == at + word.size()))
        return true;
    return false;
  }

  /// Something with no source is told apart by its place in its interface.
  static Location identify(const Mention& mention, Analysis& analysis) {
    Definition definition = analysis.definitionOf(mention);
    if (definition.location || !definition.decl) return definition.location;
    return definition.decl->location ? definition.decl->location : Location::at(definition.decl->name, 0, 0);
  }

  void link(Location a, Location b) {
    alike.unionSets(a.identity(), b.identity());
    linked.insert(linked.end(), {a, b});
  }

  void addFile(Analysis& analysis) {
    std::vector<std::string>& messages = errors[analysis.path];
    for (const Diagnostic& each : analysis.tree->diagnostics.all())
      if (each.severity == Severity::Error) messages.push_back(each.message);
    for (const syntax::Token& token : analysis.tokens) {
      bool mayCallInitializer = !initializedType.empty() && token.isWord(initializedType);
      if (token.kind == syntax::TokenKind::Text || (token.text != name && !mayCallInitializer)) continue;
      std::optional<Mention> declared = analysis.declaredBy(token), used = analysis.usedBy(token);
      if (used && used->callee && !initializedType.empty()) used = Mention{.decl = used->callee};
      bool isKnown = declared || (used && !used->isGuessed) || (used && used->decl->is<ast::NominalDecl>());
      if (!isKnown && (!messages.empty() || analysis.tree->module.isDamaged)) doubtfulFile = analysis.path;
      if (!declared && !used) continue;
      Location location = identify(declared ? *declared : *used, analysis);
      if (declared && used && used->kind == Mention::Kind::Declaration) link(location, identify(*used, analysis));
      occurrences.push_back({analysis.path, {token.start, token.end}, location, declared.has_value()});
    }
    for (auto [requirement, member] : analysis.tree->index.witnesses) {
      if (requirement->name == name && member->name == name)
        link(identify({.decl = requirement}, analysis), identify({.decl = member}, analysis));
      const std::vector<ast::VarDecl*>&required = sema::parametersOf(*requirement),
            &given = sema::parametersOf(*member);
      for (unsigned i = 0; i < std::min(required.size(), given.size()); ++i)
        if (required[i]->label == name && given[i]->label == name)
          link(identify({Mention::Kind::Label, requirement, i}, analysis),
               identify({Mention::Kind::Label, member, i}, analysis));
    }
  }

  /// Set in a search for an initializer, which is mostly called by its type's name.
  std::string initializedType;
  llvm::EquivalenceClasses<const void*> alike;
};

json::Value locationOf(Workspace& workspace, const std::string& path, Span span) {
  return json::Object{{"uri", toJson(workspace.uriOf(path))}, {"range", rangeOf(workspace.textOf(path), span)}};
}

template <class... Arguments> [[noreturn]] void refuse(std::string_view pattern, const Arguments&... arguments) {
  throw Refusal{ErrorCode::RequestFailed, format(pattern, arguments...)};
}

bool isPlainName(std::string_view name) {
  Diagnostics errors;
  std::vector<syntax::Token> tokens = syntax::tokenize("", name, errors);
  return tokens[0].isName() && tokens[0].end - tokens[0].start == name.size() && !name.starts_with('$') &&
         !syntax::isAmong(tokens[0].text, "self Self");
}

/// Refuses what no new name could put right.
void requireRenamable(const Search& search, Workspace& workspace) {
  if (!search.target) refuse("there is no name here whose declaration is known");
  if (search.isModule) refuse("a module has the name of its file; rename that");
  std::vector<Location> declarations = search.linked;
  declarations.push_back(search.target);
  for (Location each : declarations) {
    if (!search.isTarget(each)) continue;
    std::string file(each.file());
    if (!libraryModuleOf(file).empty() || !workspace.exists(file))
      refuse("'{}' is {} by the standard library or by a module with no source", search.name,
             each == search.target ? "declared" : "required");
  }
  const Text& home = workspace.textOf(std::string(search.target.file()));
  std::string_view written = std::string_view(home.bytes()).substr(home.offsetOf(search.target));
  if (!written.starts_with('`') && (!isPlainName(search.name) || !written.starts_with(search.name)))
    refuse("'{}' is a name that the language gives, and cannot be changed", search.name);
}

} // namespace

json::Value definition(const Request& request) {
  Analysis& analysis = request.analyze(request.text(), request.cursor());
  const syntax::Token* token = analysis.tokenAt(request.cursor());
  std::optional<Mention> mention = token ? analysis.usedBy(*token) : std::nullopt;
  if (token && !mention) mention = analysis.declaredBy(*token);
  if (!mention) return nullptr;
  // A call of a written initializer leads to that, and any other use of a type to the type.
  bool callsWritten = mention->callee && !mention->isGuessed && mention->callee->extent.end != 0;
  Location location =
      (callsWritten ? analysis.definitionOf(*mention->callee) : analysis.definitionOf(*mention)).location;
  if (!location) return nullptr;
  std::string path(location.file());
  const Text& text = request.workspace.textOf(path);
  size_t start = text.offsetOf(location);
  size_t end = mention->kind == Mention::Kind::Module ? start : text.wordAt(start).end;
  return json::Array{locationOf(request.workspace, path, {start, end})};
}

json::Value references(const Request& request) {
  const json::Object* context = request.parameters.getObject("context");
  bool includesDeclaration = !context || context->getBoolean("includeDeclaration").value_or(true);
  Search search(request.workspace, request.path(), request.cursor(), Search::Reach::Workspace);
  json::Array locations;
  for (const Occurrence& each : search.occurrences)
    if (includesDeclaration || !each.declares) locations.push_back(locationOf(request.workspace, each.path, each.span));
  // The library is not searched, but its declaration is known.
  if (std::string home(search.target.file());
      includesDeclaration && !search.isModule && !search.errors.contains(home) && request.workspace.exists(home)) {
    size_t start = request.workspace.textOf(home).offsetOf(search.target);
    locations.push_back(locationOf(request.workspace, home, {start, start + search.name.size()}));
  }
  return locations;
}

json::Value highlights(const Request& request) {
  json::Array ranges;
  for (const Occurrence& each :
       Search(request.workspace, request.path(), request.cursor(), Search::Reach::File).occurrences)
    ranges.push_back(json::Object{{"range", rangeOf(request.text(), each.span)}});
  return ranges;
}

json::Value prepareRename(const Request& request) {
  size_t cursor = request.cursor();
  Search search(request.workspace, request.path(), cursor, Search::Reach::File);
  requireRenamable(search, request.workspace);
  for (const Occurrence& each : search.occurrences)
    if (each.span.start <= cursor && cursor <= each.span.end) return rangeOf(request.text(), each.span);
  refuse("only the name '{}' itself can be changed", search.name);
}

/// It makes the edits in this job's copy of the workspace, and searches again. The new name must be found in just the
/// places that were edited, and with no new error. Otherwise it hides another name or is hidden by one.
json::Value rename(const Request& request) {
  Workspace& workspace = request.workspace;
  std::string newName = stringIn(request.parameters, "newName");
  if (!isPlainName(newName)) refuse("'{}' cannot be a name", newName);
  Search before(workspace, request.path(), request.cursor(), Search::Reach::Workspace,
                llvm::StringRef(newName).trim('`'));
  requireRenamable(before, workspace);
  if (!before.doubtfulFile.empty())
    refuse("errors in {} hide what '{}' means there; correct them first", fileNameOf(before.doubtfulFile), before.name);
  if (before.occurrences.empty()) return nullptr;

  std::map<std::string, json::Array> edits;
  for (const Occurrence& each : before.occurrences)
    edits[workspace.uriOf(each.path)].push_back(
        json::Object{{"range", rangeOf(workspace.textOf(each.path), each.span)}, {"newText", toJson(newName)}});
  for (const Occurrence& each : llvm::reverse(before.occurrences)) {
    Text edited = workspace.textOf(each.path).replaced(each.span, newName);
    workspace.documents[each.path].text = std::move(edited);
  }
  const Occurrence& first = before.occurrences.front();
  Search after(workspace, first.path, first.span.start, Search::Reach::Workspace);
  for (const auto& [path, messages] : after.errors) {
    const std::vector<std::string>& old = before.errors[path];
    auto isNew = [&](const std::string& message) { return !llvm::is_contained(old, message); };
    if (auto added = std::ranges::find_if(messages, isNew); messages.size() > old.size() && added != messages.end())
      refuse("with the name '{}', {} would have an error: {}", newName, fileNameOf(path), *added);
  }
  if (after.occurrences.size() != before.occurrences.size())
    refuse("another '{}' is in sight, and some uses would change their meaning", newName);

  json::Object changes;
  for (auto& [uri, list] : edits) changes[uri] = std::move(list);
  return json::Object{{"changes", std::move(changes)}};
}

} // namespace talus::lsp
