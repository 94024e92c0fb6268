#include "ir/text/BodyParser.h"

#include "ir/text/Syntax.h"

namespace talus::text {
namespace {

TALUS_DIAGNOSTIC(TilUnknownInstruction, "no instruction is named '{}'");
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

  void parseBracketedAttribute(Inst& inst) {
    Attributes& attributes = inst.attributes;
    if (std::optional<size_t> bit = reader.acceptOneOf(flagSpellings)) {
      attributes.flags |= 1U << *bit;
    } else if (std::optional<size_t> kind = reader.acceptOneOf(derivativeKindSpellings)) {
      attributes.integer = static_cast<int64_t>(*kind);
    } else if (std::optional<MathFunction> math = mathFunctionNamed(reader.peek().spelling)) {
      reader.take();
      attributes.integer = static_cast<int64_t>(*math);
    } else if (reader.accept("wrt")) {
      attributes.indices = reader.indices();
    } else if (reader.accept("integer") || reader.accept(integerKeyword(inst.op))) {
      attributes.integer = reader.integer(reader.take());
    } else if (reader.accept("real") || (hasRealOrder(inst.op) && reader.accept("order"))) {
      attributes.real = reader.real(reader.take());
    } else {
      reader.failExpecting("an instruction's attribute");
    }
  }

  void parseAttributes(Inst& inst) {
    while (true) {
      if (reader.accept("[")) {
        parseBracketedAttribute(inst);
        reader.expect("]");
      } else if (reader.at(TokenKind::String)) {
        inst.attributes.text = intern(reader.string());
      } else if (reader.at(TokenKind::Symbol)) {
        inst.attributes.function = reader.function(module);
      } else if (reader.accept("<")) {
        inst.attributes.types = reader.types();
        reader.expect(">");
      } else {
        return;
      }
    }
  }

  void parsePath(Inst& inst) {
    while (reader.at(".") || reader.at("[")) {
      if (reader.take().spelling == ".") {
        inst.attributes.indices.push_back(static_cast<int>(reader.count()));
        continue;
      }
      inst.attributes.indices.push_back(indexStep);
      inst.operands.push_back(parseUse());
      reader.expect("]");
    }
  }

  void parseSuccessor(Inst& inst, Scope& scope) {
    scope.branches.push_back({&inst, inst.successors.size(), &reader.take()});
    Values& arguments = inst.successors.emplace_back().arguments;
    if (!reader.accept("(")) return;
    while (!reader.accept(")")) {
      if (!arguments.empty()) reader.expect(",");
      arguments.push_back(parseUse());
    }
  }

  void parseOperands(Inst& inst, Scope& scope) {
    auto atSuccessor = [&] { return reader.at(TokenKind::Word) && !reader.at("loc"); };
    if (!reader.at(TokenKind::Value) && !atSuccessor()) return;
    do {
      if (atSuccessor()) {
        parseSuccessor(inst, scope);
        continue;
      }
      inst.operands.push_back(parseUse());
      if (hasPath(inst.op) && inst.operands.size() == 1) parsePath(inst);
    } while (reader.accept(","));
  }

  const Token* acceptLiteral(Op op) {
    bool isLiteral = reader.at(TokenKind::Number) || (reader.at(TokenKind::Word) && !reader.at("loc"));
    return op == Op::Constant && isLiteral ? &reader.take() : nullptr;
  }

  void setLiteral(Attributes& attributes, const Token& literal, Type type) {
    if (!isIntegral(type)) {
      attributes.real = reader.real(literal);
      if (type.is(TypeKind::Float)) attributes.real = static_cast<float>(attributes.real);
    } else if (literal.spelling == "true" || literal.spelling == "false") {
      attributes.integer = literal.spelling == "true";
    } else {
      attributes.integer = reader.integer(literal);
    }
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
    std::optional<Op> op = opNamed(opName.spelling);
    if (!op) reader.fail(opName, TilUnknownInstruction, opName.spelling);
    Inst& inst = *function.createInst(*op, {}, {});
    positions[&inst] = reader.locationOf(opName);

    parseAttributes(inst);
    const Token* literal = acceptLiteral(*op);
    parseOperands(inst, scope);
    std::vector<Type> types = reader.accept(":") ? reader.types() : std::vector<Type>();
    if (types.size() != names.size()) reader.fail(opName, TilResultCount, names.size(), types.size());
    if (literal && !types.empty()) setLiteral(inst.attributes, *literal, types[0]);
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
