#include "serialization/Decoder.h"

#include "ir/UsedNominals.h"
#include "serialization/TypeKinds.h"
#include "serialization/Upgrade.h"

#include <bit>

namespace talus::serialization {

Pools::Pools(const schema::Pools& pools, uint64_t version) {
  for (const flatbuffers::String* each : *pools.texts()) texts.push_back(intern(view(each)));
  for (const schema::Type* record : *pools.types())
    typePool.push_back(decode(*record, version == 1 ? format1::typeKindOf(*record) : text(record->kind())));
  for (const schema::Location* record : *pools.locations())
    locations.push_back(Location::at(text(record->file()), record->line(), record->column())
                            .inlinedAt(location(record->caller()), text(record->inlined_function())));
}

std::vector<Type> Pools::types(const flatbuffers::Vector<uint32_t>* numbers) const {
  return decodeEach(numbers, [&](uint32_t number) { return type(number); });
}

std::vector<Parameter> Pools::parameters(const flatbuffers::Vector<const schema::Parameter*>* records) const {
  return decodeEach(records, [&](const auto* record) { return Parameter{type(record->type()), record->owned()}; });
}

Type Pools::decode(const schema::Type& record, std::string_view word) const {
  std::optional<TypeKind> kind = typeKindNamed(word);
  expect(kind.has_value());
  std::vector<Type> children = types(record.children());
  auto element = [&] {
    expect(children.size() == 1);
    return children[0];
  };
  switch (*kind) {
  case TypeKind::Int: return Type::integer();
  case TypeKind::Bool: return Type::boolean();
  case TypeKind::Double: return Type::f64();
  case TypeKind::Float: return Type::f32();
  case TypeKind::String: return Type::string();
  case TypeKind::Tape: return Type::tape();
  case TypeKind::KeptTape: return Type::keptTape();
  case TypeKind::Array: return Type::array(element());
  case TypeKind::Cell: return Type::cell(element());
  case TypeKind::Lanes: return Type::lanes(element(), record.number());
  case TypeKind::Parameter: return Type::parameter(record.number());
  case TypeKind::Nominal: return Type::nominal(view(record.name()), children);
  case TypeKind::Tangent: expect(hasAbstractTangent(element())); return element().tangent();
  case TypeKind::Function:
    return Type::function(enumerator(record.number(), FunctionKind::Differentiable), parameters(record.parameters()),
                          children);
  case TypeKind::Tuple: break;
  }
  auto labels = decodeEach(record.labels(), [](const flatbuffers::String* label) { return label->str(); });
  expect(labels.empty() || labels.size() == children.size());
  return Type::tuple(std::move(children), std::move(labels));
}

namespace {

Function* existing(Function* function) {
  expect(function != nullptr);
  return function;
}

class BodyDecoder {
public:
  BodyDecoder(const schema::Body& body, uint64_t version, Function& function, FunctionFinder find)
      : pools(*body.pools(), version), version(version), function(function), find(find) {}

  Region region(const schema::Region& record) {
    Region blocks = decodeEach(record.blocks(), [&](const schema::Block*) { return function.createBlock(); });
    expect(!blocks.empty());
    for (uint32_t i = 0; i < blocks.size(); ++i) {
      const schema::Block& block = *record.blocks()->Get(i);
      define(block.arguments(), [&](Type type) { return function.addArgument(*blocks[i], type); });
      blocks[i]->insts = decodeEach(block.insts(), [&](const schema::Inst* one) { return inst(*one, blocks); });
    }
    return blocks;
  }

private:
  void define(const flatbuffers::Vector<const schema::Value*>* records, FunctionRef<Value*(Type)> create) {
    if (!records) return;
    for (const schema::Value* record : *records)
      values.emplace_back(create(pools.type(record->type())))->name = pools.text(record->name());
  }

  Values uses(const flatbuffers::Vector<uint32_t>* numbers) const {
    return decodeEach(numbers, [&](uint32_t number) {
      expect(number < values.size());
      return values[number];
    });
  }

  SpelledOperation spellingOf(const schema::Inst& record) const {
    auto bracket = [&](const schema::Bracket* one) {
      return SpelledOperation::Bracket{pools.text(one->word()),
                                       decodeEach(one->numbers(), [](int64_t number) { return number; })};
    };
    SpelledOperation spelled{.name = pools.text(record.op()),
                             .brackets = decodeEach(record.brackets(), bracket),
                             .text = pools.text(record.text()),
                             .function = record.function() ? existing(find(pools.text(record.function()))) : nullptr,
                             .types = pools.types(record.types()),
                             .path = indicesOf(record.path())};
    if (record.integer()) spelled.integer = *record.integer();
    if (record.real()) spelled.real = std::bit_cast<double>(*record.real());
    if (version == 1) format1::addAttributes(record, spelled);
    return spelled;
  }

  Operation operationOf(const schema::Inst& record) const {
    bool hasResults = record.results() && record.results()->size() != 0;
    Type result = hasResults ? pools.type(record.results()->Get(0)->type()) : Type();
    SpelledOperation::Reading reading = spellingOf(record).read(uses(record.operands()), result);
    // In format 1, each instruction has attributes that mean nothing to it.
    expect(reading.operation && (reading.ignored.empty() || version == 1));
    return std::move(*reading.operation);
  }

  Inst* inst(const schema::Inst& record, const Region& blocks) {
    Inst& inst = *function.createInst(operationOf(record));
    inst.location = pools.location(record.location());
    inst.regions = decodeEach(record.regions(), [&](const schema::Region* inner) { return region(*inner); });
    inst.successors = decodeEach(record.successors(), [&](const schema::Successor* successor) {
      expect(successor->block() < blocks.size());
      return Successor{blocks[successor->block()], uses(successor->arguments())};
    });
    define(record.results(), [&](Type type) { return function.addResult(inst, type); });
    return &inst;
  }

  Pools pools;
  uint64_t version;
  Function& function;
  FunctionFinder find;
  Values values;
};

} // namespace

void decodeHeader(const flatbuffers::Vector<uint8_t>& buffer, uint64_t version, FunctionHeader& header,
                  FunctionFinder find) {
  const auto& record = verifiedRoot<schema::Header>(buffer.data(), buffer.size());
  Pools pools(*record.pools(), version);
  header.sourceName = view(record.source_name());
  header.home = view(record.home());
  header.location = pools.location(record.location());
  header.linkage = linkageOf(record.is_public());
  header.convention = enumerator(record.convention(), Convention::Runtime);
  header.genericCount = record.generic_count();
  header.parameters = pools.parameters(record.parameters());
  header.results = pools.types(record.results());
  header.parameterOrigins = indicesOf(record.parameter_origins());
  header.travels = record.travels();
  header.isTransparent = record.is_transparent();
  header.neverInline = record.never_inline();
  header.recompute = record.recompute();
  header.isPure = record.is_pure();
  header.isLibrary = record.is_library();
  header.differentiable = decodeEach(record.differentiable(), [&](const schema::DifferentiableAttribute* attribute) {
    return DifferentiableAttribute{indicesOf(attribute->parameters()), attribute->order(),
                                   pools.location(attribute->location())};
  });
  header.rules = decodeEach(record.rules(), [&](const schema::Rule* rule) {
    return Rule{enumerator(rule->kind(), DerivativeKind::Vjp), indicesOf(rule->parameters()),
                existing(find(view(rule->thunk()))), linkageOf(rule->is_public())};
  });
}

void decodeBody(const flatbuffers::Vector<uint8_t>& buffer, uint64_t version, Function& function, FunctionFinder find) {
  const auto& body = verifiedRoot<schema::Body>(buffer.data(), buffer.size());
  function.blocks = BodyDecoder(body, version, function, find).region(*body.region());
}

} // namespace talus::serialization
