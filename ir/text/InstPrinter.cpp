#include "ir/text/InstPrinter.h"

#include "ir/Scalars.h"
#include "ir/text/Spelled.h"
#include "ir/text/Syntax.h"
#include "support/Format.h"

#include <algorithm>

namespace talus::text {
namespace {

template <class Items, class Spell> std::string commaSeparated(const Items& items, Spell spell) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ", ") + spell(item);
  return text;
}

std::string attributeText(const SpelledOperation& spelled) {
  std::string text;
  for (const auto& [word, numbers] : spelled.brackets)
    text += format(" [{}{}{}]", word, numbers.empty() ? "" : " ", commaSeparated(numbers, toText<int64_t>));
  if (!spelled.text.empty()) text += " " + quoted(spelled.text);
  if (spelled.function) text += " " + symbol(spelled.function->name);
  if (!spelled.types.empty()) text += format("{}<{}>", spelled.function ? "" : " ", typeList(spelled.types));
  return text;
}

/// The value of a constant, unless that is text, which is an attribute like any other.
std::string literalText(const SpelledOperation& spelled, Type type) {
  if (spelled.real) return " " + realText(*spelled.real);
  if (!spelled.integer) return spelled.text.empty() ? R"( "")" : "";
  if (type && scalarOf(type).is(TypeKind::Bool) && (spelled.integer == 0 || spelled.integer == 1))
    return spelled.integer == 1 ? " true" : " false";
  return " " + std::to_string(*spelled.integer);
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

std::string InstPrinter::operands(const Inst& inst, const Indices& path) {
  size_t next = 0;
  // The verifier also prints instructions that lack operands.
  auto nextName = [&] { return name(next < inst.operands.size() ? inst.operands[next++] : nullptr); };
  std::string text = path.empty() ? "" : nextName();
  for (int step : path) text += step == indexStep ? "[" + nextName() + "]" : "." + std::to_string(step);
  while (next < inst.operands.size()) text += (text.empty() ? "" : ", ") + nextName();
  for (const Successor& successor : inst.successors) {
    text += (text.empty() ? "" : ", ") + label(successor.block);
    if (!successor.arguments.empty()) text += "(" + names(successor.arguments) + ")";
  }
  return text.empty() ? text : " " + text;
}

std::string InstPrinter::line(const Inst& inst) {
  SpelledOperation spelled = SpelledOperation::of(inst);
  std::string text = inst.results.empty() ? "" : names(inst.results) + " = ";
  text.append(spelled.name).append(attributeText(spelled));
  if (inst.op == Op::Constant) text += literalText(spelled, inst.results.empty() ? Type() : inst.result()->type);
  text += operands(inst, spelled.path);
  return inst.results.empty() ? text : text + " : " + typeList(typesOf(inst.results));
}

} // namespace talus::text
