#include "ir/text/Parser.h"

#include "ir/text/BodyParser.h"
#include "ir/text/Syntax.h"

#include <unordered_set>

namespace talus {
namespace {

using namespace text;

TALUS_DIAGNOSTIC(TilRedefined, "'{}' is declared already");
TALUS_DIAGNOSTIC(TilUnnamedParameter, "each parameter of a function with a body needs a '%' name");

class ModuleParser {
public:
  ModuleParser(TokenReader& reader, Module& module, TextPositions& positions)
      : reader(reader), module(module), positions(positions) {}

  void parse() {
    positions[&module] = reader.locationOf(reader.peek());
    reader.skipNewlines();
    if (reader.accept("module")) {
      module.name = reader.wordOrString();
      module.isProgram = acceptFlag("program");
      reader.expectLineEnd();
    }
    declareFunctions();
    while (!reader.at(TokenKind::End)) {
      parseDeclaration();
      reader.expectLineEnd();
    }
    for (size_t i = 0; i < witnessPlaces.size(); ++i) positions[&module.witnesses[i]] = witnessPlaces[i];
    for (size_t i = 0; i < globalPlaces.size(); ++i) positions[&module.globals[i]] = globalPlaces[i];
  }

private:
  /// A function may be named before its declaration.
  void declareFunctions() {
    const std::vector<Token>& tokens = reader.all();
    for (size_t i = 1; i < tokens.size(); ++i) {
      if (tokens[i - 1].spelling != "func" || tokens[i].kind != TokenKind::Symbol) continue;
      std::string name = tokens[i].content();
      if (module.findFunction(name)) reader.fail(tokens[i], TilRedefined, tokens[i].spelling);
      positions[module.createFunction({.name = name, .home = module.name})] = reader.locationOf(tokens[i]);
    }
  }

  bool acceptFlag(std::string_view word) {
    if (!reader.at("[") || reader.peek(1).spelling != word) return false;
    reader.take();
    reader.take();
    reader.expect("]");
    return true;
  }

  unsigned parseGenericCount() {
    if (!reader.accept("<")) return 0;
    unsigned count = reader.count();
    reader.expect(">");
    return count;
  }

  void parseDeclaration() {
    Location place = reader.locationOf(reader.peek());
    if (reader.accept("func")) {
      parseFunction(*reader.function(module));
    } else if (reader.accept("import")) {
      module.imports.push_back(reader.wordOrString());
    } else if (reader.accept("interface")) {
      module.interface.push_back({reader.string(), reader.string()});
    } else if (reader.at("struct") || reader.at("enum")) {
      parseNominal();
    } else if (reader.accept("global")) {
      parseGlobal();
      globalPlaces.push_back(place);
    } else if (reader.accept("conformance")) {
      module.conformances.push_back({reader.string(), reader.string(), reader.function(module)});
    } else if (reader.accept("differentiability_witness")) {
      parseWitness();
      witnessPlaces.push_back(place);
    } else {
      reader.failExpecting("a declaration");
    }
  }

  void parseNominal() {
    NominalDecl decl{.isEnum = reader.take().spelling == "enum"};
    const Token& name = reader.expect(TokenKind::Nominal, "a type's '$' name");
    decl.name = name.content();
    if (!nominalNames.insert(decl.name).second) reader.fail(name, TilRedefined, name.spelling);
    decl.genericCount = parseGenericCount();
    decl.isDifferentiable = acceptFlag("differentiable");
    if (!acceptFlag("external")) module.nominals.push_back(decl.name);
    reader.expect("{");
    for (reader.skipNewlines(); !reader.accept("}"); reader.skipNewlines()) {
      Member& member = decl.members.emplace_back(Member{.name = reader.wordOrString()});
      reader.expect(":");
      member.type = reader.type();
      member.noDerivative = acceptFlag("no_derivative");
      member.isShape = acceptFlag("shape");
      member.isIndirect = acceptFlag("indirect");
      if (!reader.accept(",")) reader.expectLineEnd();
    }
    defineNominal(std::move(decl));
    positions[findNominal(name.content())] = reader.locationOf(name);
  }

  void parseGlobal() {
    Global& global = module.globals.emplace_back(Global{.name = reader.string()});
    reader.expect(":");
    global.type = reader.type();
    global.linkage = acceptFlag("public") ? Linkage::Public : Linkage::Private;
    global.isDefinition = !acceptFlag("external");
  }

  void parseWitnessAttribute(Witness& witness) {
    if (reader.accept("public")) {
      witness.linkage = Linkage::Public;
    } else if (reader.accept("serialized")) {
      witness.isSerialized = true;
    } else if (reader.accept("wrt")) {
      witness.parameters = reader.indices();
    } else if (reader.accept("results")) {
      witness.results = reader.indices();
    } else if (reader.accept("order")) {
      witness.order = reader.count();
    } else if (reader.accept("missing")) {
      witness.missing = reader.derivativeKind();
    } else if (reader.accept("traced")) {
      witness.hasTrace = true;
    } else if (reader.accept("home")) {
      witness.home = reader.wordOrString();
    } else {
      reader.failExpecting("a witness's attribute");
    }
  }

  void parseWitness() {
    Witness& witness = module.witnesses.emplace_back(Witness{.home = module.name, .linkage = Linkage::Private});
    for (; reader.accept("["); reader.expect("]")) parseWitnessAttribute(witness);
    witness.original = reader.expect(TokenKind::Symbol, "a function's '@' name").content();
    witness.isDefinition = reader.accept("{");
    if (!witness.isDefinition) return;
    for (reader.skipNewlines(); !reader.accept("}"); reader.skipNewlines()) {
      std::string& derivative = witness.member(reader.derivativeKind());
      reader.expect(":");
      derivative = reader.expect(TokenKind::Symbol, "a function's '@' name").content();
      reader.accept(",");
    }
  }

  Indices parseWrt() {
    reader.expect("wrt");
    return reader.indices();
  }

  void parseAttributeLocation(Function& function) {
    for (size_t i = 0; i < function.differentiable.size(); ++i) {
      if (!reader.accept(std::to_string(i))) continue;
      function.differentiable[i].location = reader.location("");
      return;
    }
    reader.failExpecting("the position of an earlier '[differentiable]'");
  }

  void parseFunctionAttribute(Function& function) {
    for (const HeaderFlag& flag : headerFlags) {
      if (!reader.accept(flag.spelling)) continue;
      function.*flag.field = true;
      return;
    }
    if (std::optional<size_t> convention = reader.acceptOneOf(conventionSpellings)) {
      function.convention = static_cast<Convention>(*convention);
    } else if (reader.accept("public")) {
      function.linkage = Linkage::Public;
    } else if (reader.accept("differentiable")) {
      function.differentiable.push_back({parseWrt(), reader.accept("order") ? reader.count() : 1});
    } else if (reader.accept("rule")) {
      function.rules.push_back({reader.derivativeKind(), parseWrt(), reader.function(module),
                                reader.accept("public") ? Linkage::Public : Linkage::Private});
    } else if (reader.accept("origins")) {
      function.parameterOrigins = reader.indices();
    } else if (reader.accept("name")) {
      function.sourceName = reader.string();
    } else if (reader.accept("home")) {
      function.home = reader.wordOrString();
    } else if (reader.accept("attribute")) {
      parseAttributeLocation(function);
    } else {
      reader.failExpecting("a function's attribute");
    }
  }

  /// Gives the names of those that have one.
  std::vector<const Token*> parseParameters(Function& function) {
    std::vector<const Token*> names;
    reader.expect("(");
    while (!reader.accept(")")) {
      if (!function.parameters.empty()) reader.expect(",");
      reader.skipNewlines();
      bool owned = reader.accept("owned");
      if (reader.at(TokenKind::Value)) {
        names.push_back(&reader.take());
        reader.expect(":");
      }
      function.parameters.push_back({reader.type(), owned});
    }
    return names;
  }

  void parseFunction(Function& function) {
    function.genericCount = parseGenericCount();
    std::vector<const Token*> names = parseParameters(function);
    reader.expect("->");
    function.results = reader.resultTypes();
    for (; reader.accept("["); reader.expect("]")) parseFunctionAttribute(function);
    function.location = reader.location("");
    if (!reader.at("{")) return;
    if (names.size() != function.parameters.size()) reader.fail(reader.peek(), TilUnnamedParameter);
    parseBody(reader, module, function, names, positions);
  }

  TokenReader& reader;
  Module& module;
  TextPositions& positions;
  std::unordered_set<std::string> nominalNames;
  std::vector<Location> witnessPlaces;
  std::vector<Location> globalPlaces;
};

} // namespace

std::unique_ptr<Module> parseModule(std::string_view text, std::string_view file, Diagnostics& diagnostics,
                                    TextPositions* positions) {
  auto module = std::make_unique<Module>("Main");
  TextPositions unwanted;
  try {
    TokenReader reader(text, file, diagnostics);
    ModuleParser(reader, *module, positions ? *positions : unwanted).parse();
  } catch (const SyntaxError&) {
    return nullptr;
  }
  return module;
}

} // namespace talus
