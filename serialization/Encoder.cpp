#include "serialization/Encoder.h"

#include "serialization/TypeKinds.h"
#include "serialization/Upgrade.h"
#include "support/Diagnostics.h"

#include <bit>

namespace talus::serialization {

// These are stored as numbers, so their values may be added to but not moved.
static_assert(FunctionKind{0} == FunctionKind::Thin && FunctionKind{1} == FunctionKind::Closure &&
              FunctionKind{2} == FunctionKind::Differentiable);
static_assert(Convention{0} == Convention::Talus && Convention{1} == Convention::C &&
              Convention{2} == Convention::Runtime);
static_assert(DerivativeKind{0} == DerivativeKind::Original && DerivativeKind{1} == DerivativeKind::Jvp &&
              DerivativeKind{2} == DerivativeKind::Vjp);

uint32_t Encoder::text(std::string_view text) {
  if (text.empty()) return 0;
  auto [entry, isNew] = textNumbers.try_emplace(text, textPool.size() + 1);
  if (isNew) textPool.push_back(text);
  return entry->second;
}

uint32_t Encoder::type(Type type) {
  if (auto found = typeNumbers.find(type); found != typeNumbers.end()) return found->second;
  auto children = types(type.arguments());
  auto parameterList = parameters(type.parameters());
  auto name = string(type.name());
  auto labels =
      type.labels().empty() ? 0 : each(type.labels(), [&](const auto& label) { return builder.CreateString(label); });
  std::string_view kind = spelling(type.kind());
  std::optional<uint8_t> number = purpose == Purpose::Hashing ? format1::numberOfTypeKind(kind) : std::nullopt;
  typePool.push_back(schema::CreateType(builder, number.value_or(0), type.number(), name, children, labels,
                                        parameterList, number ? 0 : text(kind)));
  return typeNumbers[type] = typePool.size() - 1;
}

uint32_t Encoder::location(Location location) {
  if (!location) return 0;
  if (auto found = locationNumbers.find(location.identity()); found != locationNumbers.end()) return found->second;
  locationPool.push_back(schema::Location{text(location.file()), location.line(), location.column(),
                                          this->location(location.caller()), text(location.inlinedFunction())});
  return locationNumbers[location.identity()] = locationPool.size();
}

Offset<flatbuffers::String> Encoder::string(std::string_view text) {
  return text.empty() ? 0 : builder.CreateString(text.data(), text.size());
}

Offset<flatbuffers::Vector<uint32_t>> Encoder::types(const std::vector<Type>& types) {
  std::vector<uint32_t> numbers;
  numbers.reserve(types.size());
  for (Type each : types) numbers.push_back(type(each));
  return list(numbers);
}

Offset<flatbuffers::Vector<const schema::Parameter*>> Encoder::parameters(const std::vector<Parameter>& parameters) {
  std::vector<schema::Parameter> records;
  records.reserve(parameters.size());
  for (const Parameter& parameter : parameters) records.emplace_back(type(parameter.type), parameter.owned);
  return structs(records);
}

Offset<schema::Pools> Encoder::pools() {
  auto texts = each(textPool, [&](std::string_view text) { return string(text); });
  auto typeList = builder.CreateVector(typePool);
  return schema::CreatePools(builder, texts, typeList, builder.CreateVectorOfStructs(locationPool));
}

std::string encodeHeader(const FunctionHeader& header, bool withLocations, Encoder::Purpose purpose) {
  Encoder out(purpose);
  auto place = [&](Location location) { return withLocations ? out.location(location) : 0; };
  auto differentiable = out.each(header.differentiable, [&](const DifferentiableAttribute& attribute) {
    return schema::CreateDifferentiableAttribute(out.builder, out.list(attribute.parameters), attribute.order,
                                                 place(attribute.location));
  });
  auto rules = out.each(header.rules, [&](const Rule& rule) {
    auto thunk = out.builder.CreateString(rule.thunk->name);
    return schema::CreateRule(out.builder, static_cast<uint8_t>(rule.kind), out.list(rule.parameters), thunk,
                              rule.linkage == Linkage::Public);
  });
  auto sourceName = out.string(header.sourceName);
  auto home = out.string(header.home);
  auto parameters = out.parameters(header.parameters);
  auto results = out.types(header.results);
  auto origins = out.list(header.parameterOrigins);
  uint32_t location = place(header.location);
  return out.finish(schema::CreateHeader(
      out.builder, out.pools(), sourceName, home, location, header.linkage == Linkage::Public,
      static_cast<uint8_t>(header.convention), header.genericCount, parameters, results, origins, differentiable, rules,
      header.travels, header.isTransparent, header.neverInline, header.recompute, header.isPure, header.isLibrary));
}

namespace {

class BodyEncoder : Encoder {
public:
  explicit BodyEncoder(const Function& function) : function(function) {}

  std::string encode() {
    auto body = region(function.blocks);
    return finish(schema::CreateBody(builder, pools(), body));
  }

private:
  Offset<flatbuffers::Vector<const schema::Value*>> define(ValueSpan values) {
    std::vector<schema::Value> records;
    for (const Value* value : values) {
      numbersFromOne[value] = ++valueCount;
      records.emplace_back(type(value->type), text(value->name));
    }
    return structs(records);
  }

  Offset<flatbuffers::Vector<uint32_t>> uses(ValueSpan values) {
    std::vector<uint32_t> numbers;
    for (const Value* value : values) {
      if (numbersFromOne[value] == 0) internalError(format("'{}' uses a value before its definition", function.name));
      numbers.push_back(numbersFromOne[value] - 1);
    }
    return list(numbers);
  }

  Offset<schema::Region> region(const Region& blocks) {
    for (size_t i = 0; i < blocks.size(); ++i) blockPositions[blocks[i]] = i;
    auto encoded = each(blocks, [&](const Block* block) {
      auto arguments = define(block->arguments);
      return schema::CreateBlock(builder, arguments, each(block->insts, [&](const Inst* one) { return inst(*one); }));
    });
    return schema::CreateRegion(builder, encoded);
  }

  Offset<schema::Successor> successor(const Successor& target) {
    return schema::CreateSuccessor(builder, blockPositions.at(target.block), uses(target.arguments));
  }

  Offset<schema::Bracket> bracket(const SpelledOperation::Bracket& spelled) {
    uint32_t word = text(spelled.word);
    return schema::CreateBracket(builder, word, list(spelled.numbers));
  }

  Offset<schema::Inst> inst(const Inst& inst) {
    SpelledOperation spelled = SpelledOperation::of(inst);
    uint32_t op = text(spelled.name);
    uint32_t place = location(inst.location);
    uint32_t words = text(spelled.text);
    uint32_t symbol = spelled.function ? text(spelled.function->name) : 0;
    flatbuffers::Optional<int64_t> integer;
    flatbuffers::Optional<uint64_t> real;
    if (spelled.integer) integer = *spelled.integer;
    if (spelled.real) real = std::bit_cast<uint64_t>(*spelled.real);
    auto operands = uses(inst.operands);
    auto path = list(spelled.path);
    auto typeList = types(spelled.types);
    auto brackets =
        spelled.brackets.empty() ? 0 : each(spelled.brackets, [&](const auto& one) { return bracket(one); });
    auto regions = inst.regions.empty() ? 0 : each(inst.regions, [&](const Region& one) { return region(one); });
    auto targets = inst.successors.empty() ? 0 : each(inst.successors, [&](const auto& to) { return successor(to); });
    return schema::CreateInst(builder, op, place, operands, define(inst.results), integer, real, words, path, typeList,
                              symbol, /*format1_flags=*/0, regions, targets, brackets);
  }

  const Function& function;
  /// Each value's number plus one, so that 0 stands for a value that is not yet defined.
  ValueTable<uint32_t> numbersFromOne;
  uint32_t valueCount = 0;
  std::unordered_map<const Block*, uint32_t> blockPositions;
};

} // namespace

std::string encodeBody(const Function& function) { return BodyEncoder(function).encode(); }

} // namespace talus::serialization
