// What may be typed at the cursor: a name, or the next argument of a call.
#include "driver/lsp/Features.h"
#include "frontend/sema/decls/Attributes.h"
#include "support/Files.h"

#include <llvm/ADT/StringExtras.h>

#include <deque>

namespace talus::lsp {
namespace {

using sema::Index;
using sema::Nearness;

constexpr llvm::StringRef declarationKeywords =
    "case enum extension fileprivate func import indirect init internal let "
    "mutating private protocol public static struct subscript typealias var";
constexpr llvm::StringRef statementKeywords = "break continue default do else for guard repeat return while";
constexpr llvm::StringRef expressionKeywords = "false if nil switch true";

/// The protocol's numbers.
enum class ItemKind : uint8_t {
  Method = 2,
  Function = 3,
  Field = 5,
  Variable = 6,
  Interface = 8,
  Module = 9,
  Property = 10,
  Enum = 13,
  Keyword = 14,
  EnumMember = 20,
  Struct = 22,
  TypeParameter = 25,
};

ItemKind kindOf(const Index::Offer& offer) {
  if (!offer.decl)
    return offer.isModule ? ItemKind::Module : offer.type.empty() ? ItemKind::TypeParameter : ItemKind::Field;
  if (const auto* nominal = offer.decl->as<ast::NominalDecl>())
    return ast::isProtocol(nominal) ? ItemKind::Interface : ast::isEnum(nominal) ? ItemKind::Enum : ItemKind::Struct;
  if (offer.decl->is<ast::FuncDecl>()) return ast::ownerOf(*offer.decl) ? ItemKind::Method : ItemKind::Function;
  if (offer.decl->is<ast::PropertyDecl>()) return ItemKind::Property;
  if (offer.decl->is<ast::CaseDecl>()) return ItemKind::EnumMember;
  return offer.decl->is<ast::VarDecl>() ? ItemKind::Variable : ItemKind::Struct;
}

/// One item for each name. The editor filters and sorts them further.
class Items {
public:
  explicit Items(std::string typed) : typed(std::move(typed)) {}

  /// Null if the name is there already, or does not hold the letters that were typed, in their order.
  json::Object* add(std::string_view name, ItemKind kind, unsigned rank) {
    size_t matched = 0;
    for (char each : name) matched += matched < typed.size() && llvm::toLower(each) == llvm::toLower(typed[matched]);
    if (matched < typed.size() || !names.emplace(name).second) return nullptr;
    json::Object& item = items.emplace_back(json::Object{
        {"label", toJson(name)}, {"kind", static_cast<int>(kind)}, {"sortText", toJson(format("{}{}", rank, name))}});
    return &item;
  }

  void addKeywords(llvm::StringRef keywords) {
    for (llvm::StringRef each : llvm::split(keywords, ' ')) add(each, ItemKind::Keyword, rankOf(Nearness::Import));
  }

  /// Labels come first, with the rank 0.
  static unsigned rankOf(Nearness nearness) { return 1 + static_cast<unsigned>(nearness); }

  /// Past so many, the farthest names wait until more has been typed.
  bool leavesOutRest() {
    constexpr size_t mostItems = 100;
    return isIncomplete = items.size() >= mostItems;
  }

  json::Value take() {
    json::Array all;
    all.reserve(items.size());
    for (json::Object& item : items) all.push_back(std::move(item));
    if (!isIncomplete) return all;
    return json::Object{{"isIncomplete", true}, {"items", std::move(all)}};
  }

private:
  /// A vector of JSON values would copy them all each time that it grows.
  std::deque<json::Object> items;
  bool isIncomplete = false;
  std::string typed;
  std::set<std::string, std::less<>> names;
};

void addOffers(Analysis& analysis, Items& items) {
  std::multimap<Nearness, const Index::Offer&> nearestFirst;
  std::map<ast::Name, size_t> overloads;
  for (const Index::Offer& offer : analysis.tree->index.offers) {
    nearestFirst.emplace(offer.nearness, offer);
    overloads[offer.name] += offer.decl && offer.decl->is<ast::FuncDecl>();
  }
  for (const auto& [nearness, offer] : nearestFirst) {
    if (items.leavesOutRest()) break;
    json::Object* item =
        offer.name == Index::placeholder ? nullptr : items.add(offer.name, kindOf(offer), Items::rankOf(nearness));
    if (!item) continue;
    std::string detail = offer.type;
    // To find each item's source would take too long, and the interface says almost as much.
    if (offer.decl) detail = signatureOf(*offer.decl, {offer.decl, analysis.tree->textAt(offer.decl->location)}).text;
    if (overloads[offer.name] > 1) detail += format(" (and {} more)", overloads[offer.name] - 1);
    if (!detail.empty()) (*item)["detail"] = toJson(detail);
    if (offer.decl && !offer.decl->documentation.empty())
      (*item)["documentation"] = markdown(offer.decl->documentation);
    if (syntax::isKeyword(offer.name) && analysis.tree->index.startsExpression)
      (*item)["insertText"] = toJson(format("`{}`", offer.name));
  }
}

/// The labels that the argument at the cursor may have.
void addLabels(Analysis& analysis, Items& items) {
  const ast::ApplyExpr* call = analysis.parsed.call;
  size_t position = analysis.parsed.argument;
  if (!call || position >= call->arguments.size() || !call->arguments[position].label.empty()) return;
  const auto* name = call->arguments[position].value->as<ast::NameExpr>();
  if (!name || name->name != Index::placeholder) return;
  for (const ast::FuncDecl* function : analysis.tree->index.callees[call].functions) {
    const std::vector<ast::VarDecl*>& parameters = function->parameters;
    for (size_t i = sema::parameterFor(*function, call->arguments, position).value_or(parameters.size());
         i < parameters.size(); ++i) {
      const ast::VarDecl& parameter = *parameters[i];
      if (json::Object* item =
              parameter.label.empty() ? nullptr : items.add(format("{}:", parameter.label), ItemKind::Field, 0)) {
        (*item)["insertText"] = toJson(format("{}: ", parameter.label));
        (*item)["detail"] = toJson(parameter.type->str());
      }
      if (!parameter.defaultFunction && !parameter.isVariadic) break;
    }
  }
}

void addModules(const Analysis& analysis, Items& items) {
  std::vector<std::string> folders = analysis.options.importFolders;
  folders.insert(folders.end(), {folderOf(analysis.path), libraryFolder()});
  for (const std::string& folder : folders)
    for (const std::string& name : modulesIn(folder))
      if (name != stemOf(analysis.path) && name != library::coreModule && name != library::hostModule)
        items.add(name, ItemKind::Module, folder == libraryFolder());
}

Signature signatureOfValue(const ast::Type& type) {
  Signature signature{"("};
  for (size_t i = 0; i < type.arguments.size(); ++i) {
    if (i != 0) signature.text += ", ";
    size_t start = signature.text.size();
    signature.text += format("{}{}", type.inouts[i] ? "inout " : "", *type.arguments[i]);
    signature.parameters.push_back({start, signature.text.size()});
  }
  signature.text += format(") -> {}", *type.result);
  return signature;
}

json::Object signatureInformation(const Signature& signature, size_t activeParameter) {
  json::Array parameters;
  auto unitsBefore = [&](size_t offset) { return utf16Length(std::string_view(signature.text).substr(0, offset)); };
  for (Span each : signature.parameters)
    parameters.push_back(json::Object{{"label", json::Array{unitsBefore(each.start), unitsBefore(each.end)}}});
  return json::Object{
      {"label", toJson(signature.text)}, {"parameters", std::move(parameters)}, {"activeParameter", activeParameter}};
}

} // namespace

json::Value completion(const Request& request) {
  const Text& text = request.text();
  Span word = text.wordAt(request.cursor());
  Items items(text.bytes().substr(word.start, request.cursor() - word.start));
  Analysis& analysis = request.analyze(text.replaced(word, Index::placeholder), word.start);
  const syntax::Token* token = analysis.tokenAt(word.start);
  // In a comment, a string or a number, nothing is offered.
  if (!token || !token->isWord(Index::placeholder) || llvm::isDigit(text.bytes()[word.start])) return json::Array();
  auto before = [&](size_t count) {
    return static_cast<size_t>(token - analysis.tokens.data()) < count ? token : token - count;
  };
  if (before(1)->is(".") && before(2)->kind == syntax::TokenKind::Integer && !before(3)->is(".")) return json::Array();

  if (before(1)->is("import")) {
    addModules(analysis, items);
  } else if (before(1)->is("@")) {
    for (ast::Name name : sema::attributeNames()) items.add(name, ItemKind::Keyword, 0);
  } else {
    addLabels(analysis, items);
    addOffers(analysis, items);
    bool startsExpression = analysis.tree->index.startsExpression;
    bool startsStatement = token->startsLine || before(1)->is("{") || before(1)->is("}") || before(1)->is(";");
    if (startsExpression) items.addKeywords(expressionKeywords);
    if (startsStatement) items.addKeywords(statementKeywords);
    if (startsStatement ||
        syntax::isAmong(before(1)->text, "public private internal fileprivate static mutating indirect"))
      items.addKeywords(declarationKeywords);
  }
  return items.take();
}

json::Value signatureHelp(const Request& request) {
  size_t cursor = request.cursor();
  Text text = request.text();
  // Without a value after it, the `at:` of `f(at:)` would be part of a function's name.
  size_t last = cursor == 0 ? std::string::npos : text.bytes().find_last_not_of(" \t\r\n", cursor - 1);
  if (last != std::string::npos && text.bytes()[last] == ':' && text.wordAt(cursor).end == cursor)
    text = text.replaced({cursor, cursor}, Index::placeholder);
  Analysis& analysis = request.analyze(std::move(text), cursor);
  const ast::ApplyExpr* call = analysis.parsed.call;
  if (!call) return nullptr;
  size_t argument = analysis.parsed.argument;
  Index::Callees& callees = analysis.tree->index.callees[call];

  json::Array signatures;
  if (callees.value && callees.value->type->is(ast::TypeKind::Function))
    signatures.push_back(signatureInformation(signatureOfValue(*callees.value->type), argument));
  // The overload that the checker chose comes first, and then those whose labels fit so far.
  const Mention* mention = analysis.tree->index.find(call->location);
  auto parameterOf = [&](const ast::FuncDecl* function) {
    return sema::parameterFor(*function, call->arguments, argument);
  };
  std::multimap<int, const ast::FuncDecl*> ranked;
  constexpr int chosen = 0, fitting = 1, unfit = 2;
  for (const ast::FuncDecl* function : callees.functions) {
    bool isChosen = mention && !mention->isGuessed && mention->callee == function;
    ranked.emplace(!parameterOf(function) ? unfit : isChosen ? chosen : fitting, function);
  }
  for (auto [rank, function] : ranked) {
    if (rank == unfit && ranked.begin()->first != unfit) break;
    Definition written = analysis.definitionOf(*function);
    json::Object information = signatureInformation(signatureOf(*function, written),
                                                    parameterOf(function).value_or(function->parameters.size()));
    if (!written.decl->documentation.empty()) information["documentation"] = markdown(written.decl->documentation);
    signatures.push_back(std::move(information));
  }
  if (signatures.empty()) return nullptr;
  json::Value active = (*signatures[0].getAsObject())["activeParameter"];
  return json::Object{
      {"signatures", std::move(signatures)}, {"activeSignature", 0}, {"activeParameter", std::move(active)}};
}

} // namespace talus::lsp
