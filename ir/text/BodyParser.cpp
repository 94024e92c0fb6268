#include "ir/text/BodyParser.h"

#include "ir/text/Spelled.h"
#include "ir/text/Syntax.h"

namespace talus::text {
namespace {

TALUS_DIAGNOSTIC(TilUnknownInstruction, "no instruction is named '{}'");
TALUS_DIAGNOSTIC(TilBadAttribute, "invalid '{}': {}");
TALUS_DIAGNOSTIC(TilStrayAttribute, "'{}' takes no {}, so that is ignored");
TALUS_DIAGNOSTIC(TilUndefinedValue, "'{}' is not defined before this use");
TALUS_DIAGNOSTIC(TilUndefinedBlock, "this region has no block '{}'");
TALUS_DIAGNOSTIC(TilRedefinedLocal, "'{}' is defined already");
TALUS_DIAGNOSTIC(TilResultCount, "the instruction has {} result names, but {} result types");

class BodyParser {
public:
  BodyParser(TokenReader& reader, const Module& module, Function& function, TextPositions& positions)
      : reader(reader), module(module), function(function), positions(positions) {}

  void parse(const std::vector<const Token*>& parameterNames) {
    Block& entry = function.createEntry();
    Scope scope;
    for (size_t i = 0; i < parameterNames.size(); ++i) define(*parameterNames[i], entry.arguments[i], scope);
    function.blocks = parseBlocks(entry, scope);
  }

private:
  /// A name outlives its region, so that the verifier can explain a later use. It may then be given anew.
  struct Binding {
    Value* value = nullptr;
    bool isOpen = false;
  };

  struct Branch {
    Inst* inst;
    size_t successor;
    const Token* label;
  };

  struct Scope {
    std::vector<Binding*> bindings;
    std::unordered_map<std::string_view, Block*> blocks;
    std::vector<Branch> branches;
  };

  void define(const Token& name, Value* value, Scope& scope) {
    Binding& binding = values[name.spelling];
    if (binding.isOpen) reader.fail(name, TilRedefinedLocal, name.spelling);
    binding = {value, true};
    scope.bindings.push_back(&binding);
    if (!isDigit(name.spelling[1])) value->name = intern(name.content());
  }

  Value* parseUse() {
    const Token& name = reader.expect(TokenKind::Value, "a '%' value");
    auto found = values.find(name.spelling);
    if (found == values.end()) reader.fail(name, TilUndefinedValue, name.spelling);
    return found->second.value;
  }

  void parseArguments(Block& block, Scope& scope) {
    if (!reader.accept("(")) return;
    while (!reader.accept(")")) {
      if (!block.arguments.empty()) reader.expect(",");
      const Token& name = reader.expect(TokenKind::Value, "a '%' value");
      reader.expect(":");
      define(name, function.addArgument(block, reader.type()), scope);
    }
  }

  bool atLabel() const {
    return reader.at(TokenKind::Word) && (reader.peek(1).spelling == ":" || reader.peek(1).spelling == "(") &&
           !opNamed(reader.peek().spelling);
  }

  void parseLabel(Block& block, Scope& scope) {
    const Token& label = reader.take();
    if (!scope.blocks.emplace(label.spelling, &block).second) reader.fail(label, TilRedefinedLocal, label.spelling);
    parseArguments(block, scope);
    reader.expect(":");
    reader.skipNewlines();
  }

  Region parseBlocks(Block& entry, Scope& scope) {
    TokenReader::Nesting nesting(reader);
    reader.expect("{");
    reader.skipNewlines();
    Region region{&entry};
    if (atLabel()) parseLabel(entry, scope);
    while (!reader.accept("}")) {
      if (atLabel()) {
        parseLabel(*region.emplace_back(function.createBlock()), scope);
      } else {
        region.back()->insts.push_back(parseInst(scope));
      }
    }
    close(scope);
    return region;
  }

  void close(const Scope& scope) {
    for (const Branch& branch : scope.branches) {
      auto found = scope.blocks.find(branch.label->spelling);
      if (found == scope.blocks.end()) reader.fail(*branch.label, TilUndefinedBlock, branch.label->spelling);
      branch.inst->successors[branch.successor].block = found->second;
    }
    for (Binding* binding : scope.bindings) binding->isOpen = false;
  }

  void parseRegions(Inst& inst) {
    if (!reader.at("(") && !reader.at("{")) return;
    do {
      Scope scope;
      Block& entry = *function.createBlock();
      parseArguments(entry, scope);
      inst.regions.push_back(parseBlocks(entry, scope));
    } while (reader.accept("else"));
  }

  /// What stands between an instruction's name and its result types.
  struct Inputs {
    SpelledOperation spelled;
    const Token* literal = nullptr;
    Values operands;
    std::vector<Successor> successors;
    std::vector<const Token*> labels;
  };

  void parseBracket(SpelledOperation& spelled) {
    // Only text of release 0.1 has `[integer 1]` and `[real 2.0]`, to which Upgrade.cpp gives their meaning.
    if (reader.accept("integer")) {
      spelled.integer = reader.integer(reader.take());
    } else if (reader.accept("real")) {
      spelled.real = reader.real(reader.take());
    } else if (reader.at(TokenKind::Word) && SpelledOperation::isBracketWord(reader.peek().spelling)) {
      std::vector<int64_t>& numbers =
          spelled.brackets.emplace_back(SpelledOperation::Bracket{reader.take().spelling}).numbers;
      if (!reader.at(TokenKind::Number)) return;
      do numbers.push_back(reader.integer(reader.take()));
      while (reader.accept(","));
    } else {
      reader.failExpecting("an instruction's attribute");
    }
  }

  void parseAttributes(SpelledOperation& spelled) {
    while (true) {
      if (reader.accept("[")) {
        parseBracket(spelled);
        reader.expect("]");
      } else if (reader.at(TokenKind::String)) {
        spelled.text = intern(reader.string());
      } else if (reader.at(TokenKind::Symbol)) {
        spelled.function = reader.function(module);
      } else if (reader.accept("<")) {
        spelled.types = reader.types();
        reader.expect(">");
      } else {
        return;
      }
    }
  }

  void parsePath(Inputs& inputs) {
    while (reader.at(".") || reader.at("[")) {
      if (reader.take().spelling == ".") {
        inputs.spelled.path.push_back(static_cast<int>(reader.count()));
        continue;
      }
      inputs.spelled.path.push_back(indexStep);
      inputs.operands.push_back(parseUse());
      reader.expect("]");
    }
  }

  void parseSuccessor(Inputs& inputs) {
    inputs.labels.push_back(&reader.take());
    Values& arguments = inputs.successors.emplace_back().arguments;
    if (!reader.accept("(")) return;
    while (!reader.accept(")")) {
      if (!arguments.empty()) reader.expect(",");
      arguments.push_back(parseUse());
    }
  }

  bool atWord() const { return reader.at(TokenKind::Word) && !reader.at("loc"); }

  Inputs parseInputs(std::string_view name) {
    Inputs inputs{{name}};
    parseAttributes(inputs.spelled);
    if (name == spelling(Op::Constant) && (reader.at(TokenKind::Number) || atWord())) inputs.literal = &reader.take();
    if (!reader.at(TokenKind::Value) && !atWord()) return inputs;
    do {
      if (atWord()) {
        parseSuccessor(inputs);
        continue;
      }
      inputs.operands.push_back(parseUse());
      if (inputs.operands.size() == 1) parsePath(inputs);
    } while (reader.accept(","));
    return inputs;
  }

  void setLiteral(SpelledOperation& spelled, const Token& literal, Type type) {
    bool looksWhole = literal.spelling.find_first_not_of("-0123456789") == std::string_view::npos;
    if (type.isGeneric() ? !looksWhole : Literal().as(type).kind() != Literal::Kind::Integer) {
      spelled.real = reader.real(literal);
    } else if (literal.spelling == "true" || literal.spelling == "false") {
      spelled.integer = literal.spelling == "true";
    } else {
      spelled.integer = reader.integer(literal);
    }
  }

  Operation operationOf(const Token& name, Inputs& inputs, Type result) {
    if (inputs.literal && result) setLiteral(inputs.spelled, *inputs.literal, result);
    auto [operation, fault, ignored] = std::move(inputs.spelled).read(std::move(inputs.operands), result);
    if (!fault.empty()) reader.fail(name, TilBadAttribute, name.spelling, fault);
    if (!operation) reader.fail(name, TilUnknownInstruction, name.spelling);
    for (const std::string& attribute : ignored) reader.warn(name, TilStrayAttribute, name.spelling, attribute);
    return std::move(*operation);
  }

  std::vector<const Token*> parseResultNames() {
    std::vector<const Token*> names;
    if (!reader.at(TokenKind::Value)) return names;
    do names.push_back(&reader.expect(TokenKind::Value, "a '%' value"));
    while (reader.accept(","));
    reader.expect("=");
    return names;
  }

  Inst* parseInst(Scope& scope) {
    std::vector<const Token*> names = parseResultNames();
    const Token& opName = reader.expect(TokenKind::Word, "an instruction");
    Inputs inputs = parseInputs(opName.spelling);
    std::vector<Type> types = reader.accept(":") ? reader.types() : std::vector<Type>();
    Inst& inst = *function.createInst(operationOf(opName, inputs, types.empty() ? Type() : types.front()));
    if (types.size() != names.size()) reader.fail(opName, TilResultCount, names.size(), types.size());
    positions[&inst] = reader.locationOf(opName);
    inst.successors = std::move(inputs.successors);
    for (size_t i = 0; i < inputs.labels.size(); ++i) scope.branches.push_back({&inst, i, inputs.labels[i]});
    inst.location = reader.location(function.location.file());
    parseRegions(inst);
    for (size_t i = 0; i < names.size(); ++i) define(*names[i], function.addResult(inst, types[i]), scope);
    reader.expectLineEnd();
    return &inst;
  }

  TokenReader& reader;
  const Module& module;
  Function& function;
  TextPositions& positions;
  std::unordered_map<std::string_view, Binding> values;
};

} // namespace

void parseBody(TokenReader& reader, const Module& module, Function& function,
               const std::vector<const Token*>& parameterNames, TextPositions& positions) {
  BodyParser(reader, module, function, positions).parse(parameterNames);
}

} // namespace talus::text
