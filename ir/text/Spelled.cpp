#include "ir/text/Spelled.h"

#include "ir/text/Upgrade.h"
#include "support/Format.h"

#include <climits>
#include <utility>

namespace talus {
namespace {

using Slot = AttributeInfo::Slot;

void spellLiteral(Literal literal, SpelledOperation& spelled) {
  switch (literal.kind()) {
  case Literal::Kind::Integer: spelled.integer = literal.integer(); break;
  case Literal::Kind::Real: spelled.real = literal.real(); break;
  case Literal::Kind::Text: spelled.text = literal.text(); break;
  }
}

void spell(const AttributeInfo& info, const Attributes& attributes, SpelledOperation& spelled) {
  switch (info.slot) {
  case Slot::Choice: spelled.brackets.push_back({info.words[attributes.choice]}); break;
  case Slot::Number: spelled.brackets.push_back({info.keyword, {attributes.number}}); break;
  case Slot::Text: spelled.text = attributes.text; break;
  case Slot::Types: spelled.types = attributes.types; break;
  case Slot::Function: spelled.function = attributes.function; break;
  case Slot::Literal: spellLiteral(attributes.literal(), spelled); break;
  case Slot::Indices:
    if (info.keyword.empty()) spelled.path = attributes.indices;
    if (!info.keyword.empty() && !attributes.indices.empty())
      spelled.brackets.push_back({info.keyword, {attributes.indices.begin(), attributes.indices.end()}});
    break;
  }
}

/// Moves the attributes that an instruction declares out of its spelling.
class AttributeReader {
public:
  AttributeReader(SpelledOperation& spelled, Type result) : spelled(spelled), result(result) {}

  void read(const AttributeInfo& info) {
    switch (info.slot) {
    case Slot::Choice: return readChoice(info.words);
    case Slot::Number: return readNumber(info);
    case Slot::Indices: return readIndices(info.keyword);
    case Slot::Text: attributes.text = spelled.text.empty() ? "" : intern(std::exchange(spelled.text, {})); return;
    case Slot::Types: attributes.types = std::exchange(spelled.types, {}); return;
    case Slot::Function: attributes.function = std::exchange(spelled.function, nullptr); return;
    case Slot::Literal: return readLiteral();
    }
  }

  Flags readFlags(Flags allowed) {
    Flags flags = 0;
    for (auto [flag, word] : flagSpellings)
      if (!spelled.brackets.empty() && (allowed & flag) != 0 && spelled.takeBracket(word)) flags |= flag;
    return flags;
  }

  std::vector<std::string> leftOver() const {
    std::vector<std::string> phrases;
    for (const auto& bracket : spelled.brackets) phrases.push_back(format("'[{}]'", bracket.word));
    if (!spelled.text.empty()) phrases.emplace_back("text");
    if (spelled.function) phrases.emplace_back("function");
    if (!spelled.types.empty()) phrases.emplace_back("list of types");
    if (!spelled.path.empty()) phrases.emplace_back("path");
    if (spelled.integer || spelled.real) phrases.emplace_back("number");
    return phrases;
  }

  Attributes attributes;
  std::string fault;

private:
  void readChoice(std::span<const std::string_view> words) {
    for (const auto& bracket : spelled.brackets) {
      auto word = std::ranges::find(words, bracket.word);
      if (word == words.end()) continue;
      attributes.choice = static_cast<uint8_t>(word - words.begin());
      spelled.takeBracket(*word);
      return;
    }
    fault = format("it needs an attribute such as '[{}]'", words.back());
  }

  void readNumber(const AttributeInfo& info) {
    std::vector<int64_t> numbers = spelled.takeBracket(info.keyword).value_or(std::vector{info.usual});
    if (numbers.size() == 1 && numbers[0] >= info.least && numbers[0] <= info.most)
      attributes.number = numbers[0];
    else
      fault = format("'{}' takes one number from {} to {}", info.keyword, info.least, info.most);
  }

  void readIndices(std::string_view keyword) {
    if (keyword.empty()) {
      attributes.indices = std::exchange(spelled.path, {});
      return;
    }
    for (int64_t position : spelled.takeBracket(keyword).value_or(std::vector<int64_t>())) {
      if (position < 0 || position > INT_MAX) fault = format("'{}' takes positions, not {}", keyword, position);
      attributes.indices.push_back(static_cast<int>(position));
    }
  }

  void readLiteral() {
    Literal literal;
    if (!spelled.text.empty())
      literal = Literal::ofText(std::exchange(spelled.text, {}));
    else if (spelled.real)
      literal = Literal::ofReal(*std::exchange(spelled.real, {}));
    else if (spelled.integer)
      literal = Literal::ofInteger(*std::exchange(spelled.integer, {}));
    attributes.setLiteral(result ? literal.as(result) : literal);
  }

  SpelledOperation& spelled;
  Type result;
};

} // namespace

SpelledOperation SpelledOperation::of(const Operation& operation) {
  SpelledOperation spelled{.name = spelling(operation.op)};
  for (const AttributeInfo& info : infoOf(operation.op).attributes) spell(info, operation.attributes, spelled);
  for (auto [flag, word] : flagSpellings)
    if (operation.has(flag)) spelled.brackets.push_back({word});
  return spelled;
}

bool SpelledOperation::isBracketWord(std::string_view word) {
  auto takesWord = [&](const AttributeInfo& info) {
    return info.keyword == word || std::ranges::count(info.words, word) != 0;
  };
  return std::ranges::count(flagSpellings, word, &FlagSpelling::spelling) != 0 ||
         std::ranges::any_of(allOps, [&](const OpInfo& op) { return std::ranges::any_of(op.attributes, takesWord); });
}

std::optional<std::vector<int64_t>> SpelledOperation::takeBracket(std::string_view word) {
  auto found = std::ranges::find(brackets, word, &Bracket::word);
  if (found == brackets.end()) return std::nullopt;
  std::vector<int64_t> numbers = std::move(found->numbers);
  brackets.erase(found);
  return numbers;
}

SpelledOperation::Reading SpelledOperation::read(Values operands, Type result) && {
  upgradeSpelling(*this, operands, result);
  std::optional<Op> op = opNamed(name);
  if (!op) return {};
  AttributeReader reader(*this, result);
  for (const AttributeInfo& info : infoOf(*op).attributes) reader.read(info);
  if (!reader.fault.empty()) return {.fault = reader.fault};
  Flags flags = reader.readFlags(infoOf(*op).allowedFlags());
  return {Operation(*op, flags, std::move(operands), std::move(reader.attributes)), {}, reader.leftOver()};
}

} // namespace talus
