#include "ir/text/InstPrinter.h"

#include "ir/text/Syntax.h"
#include "support/Format.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace talus::text {
namespace {

constexpr std::string_view mathSpellings[] = {
#define MATH(Name, Spelling, Arity) Spelling,
#include "ir/MathFunctions.def"
};

template <class Items, class Spell> std::string commaSeparated(const Items& items, Spell spell) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ", ") + spell(item);
  return text;
}

/// The words that stand for the instruction's `integer`, if it is an enumeration.
std::span<const std::string_view> integerSpellings(Op op) {
  if (op == Op::Math) return mathSpellings;
  if (hasDerivativeKind(op)) return derivativeKindSpellings;
  return {};
}

/// Whether the path can be written around the subscripts, as in `%a[%i].0`.
bool pathFitsOperands(const Inst& inst) {
  const Indices& path = inst.attributes.indices;
  return hasPath(inst.op) && std::ranges::all_of(path, [](int step) { return step >= indexStep; }) &&
         std::ranges::count(path, indexStep) < std::ssize(inst.operands);
}

/// Spells a constant's value, and clears the attribute that held it.
std::string takeLiteral(Type type, Attributes& rest) {
  if (type.is(TypeKind::String)) return quoted(std::exchange(rest.text, {}));
  if (!isIntegral(type)) return realText(std::exchange(rest.real, 0));
  int64_t number = std::exchange(rest.integer, 0);
  if (type.is(TypeKind::Bool) && (number == 0 || number == 1)) return number ? "true" : "false";
  return std::to_string(number);
}

std::string attributeText(Op op, const Attributes& attributes) {
  std::string text;
  std::span<const std::string_view> words = integerSpellings(op);
  if (static_cast<uint64_t>(attributes.integer) < words.size()) {
    text += format(" [{}]", words[attributes.integer]);
  } else if (attributes.integer != 0) {
    text += format(" [{} {}]", integerKeyword(op), attributes.integer);
  }
  for (size_t bit = 0; bit < std::size(flagSpellings); ++bit)
    if (attributes.flags >> bit & 1U) text += format(" [{}]", flagSpellings[bit]);
  if (!attributes.indices.empty()) text += format(" [wrt {}]", indexList(attributes.indices));
  if (std::bit_cast<uint64_t>(attributes.real) != 0) {
    std::string number = realText(attributes.real);
    if (hasRealOrder(op) && number.ends_with(".0")) number.resize(number.size() - 2);
    text += format(" [{} {}]", hasRealOrder(op) ? "order" : "real", number);
  }
  if (!attributes.text.empty()) text += " " + quoted(attributes.text);
  if (attributes.function) text += " " + symbol(attributes.function->name);
  if (!attributes.types.empty()) text += format("{}<{}>", attributes.function ? "" : " ", typeList(attributes.types));
  return text;
}

} // namespace

std::string indexList(const Indices& indices) {
  return commaSeparated(indices, [](int index) { return std::to_string(index); });
}

std::string typeList(const std::vector<Type>& types) {
  return commaSeparated(types, [](Type type) { return type ? type.str() : "<no type>"; });
}

InstPrinter::InstPrinter(const Function& function) { nameRegion(function.blocks, true); }

void InstPrinter::nameRegion(const Region& region, bool isEntryLabelled) {
  if (isEntryLabelled || region.size() > 1)
    for (const Block* block : region) label(block);
  for (const Block* block : region) {
    for (const Value* argument : block->arguments) name(argument);
    for (const Inst* inst : block->insts) {
      for (const Value* result : inst->results) name(result);
      for (const Region& inner : inst->regions) nameRegion(inner, false);
    }
  }
}

const std::string& InstPrinter::name(const Value* value) {
  auto [entry, isNew] = valueNames.try_emplace(value, "%");
  std::string& text = entry->second;
  if (!isNew) return text;
  if (!value) return text = "<null>";
  unsigned number = nameCounts[value->name]++;
  if (value->name.empty()) return text += std::to_string(number);
  bool isPlain = !isDigit(value->name[0]) && std::ranges::all_of(value->name, isWordByte);
  text += isPlain ? std::string(value->name) : quoted(value->name);
  return number == 0 ? text : text += "#" + std::to_string(number);
}

std::string InstPrinter::label(const Block* block) {
  return "bb" + std::to_string(blockNumbers.try_emplace(block, blockNumbers.size()).first->second);
}

std::string InstPrinter::names(ValueSpan values) {
  return commaSeparated(values, [&](const Value* value) { return name(value); });
}

std::string InstPrinter::typedNames(ValueSpan values) {
  return commaSeparated(values, [&](const Value* value) { return name(value) + ": " + typeList({value->type}); });
}

std::string InstPrinter::operands(const Inst& inst, bool showPath) {
  std::string text;
  size_t next = 0;
  if (showPath) {
    text = name(inst.operands[next++]);
    for (int step : inst.attributes.indices)
      text += step == indexStep ? "[" + name(inst.operands[next++]) + "]" : "." + std::to_string(step);
  }
  for (const Value* operand : inst.operandsFrom(next)) text += (text.empty() ? "" : ", ") + name(operand);
  for (const Successor& successor : inst.successors) {
    text += (text.empty() ? "" : ", ") + label(successor.block);
    if (!successor.arguments.empty()) text += "(" + names(successor.arguments) + ")";
  }
  return text.empty() ? text : " " + text;
}

std::string InstPrinter::line(const Inst& inst) {
  Attributes rest = inst.attributes;
  bool showPath = pathFitsOperands(inst);
  if (showPath) rest.indices.clear();
  std::string literal;
  if (inst.op == Op::Constant && inst.results.size() == 1 && inst.result()->type)
    literal = " " + takeLiteral(inst.result()->type, rest);

  std::string text = inst.results.empty() ? "" : names(inst.results) + " = ";
  text.append(spelling(inst.op)).append(attributeText(inst.op, rest)).append(literal).append(operands(inst, showPath));
  return inst.results.empty() ? text : text + " : " + typeList(typesOf(inst.results));
}

} // namespace talus::text
