#include "serialization/ModuleWriter.h"

#include "ir/UsedNominals.h"
#include "ir/text/Printer.h"
#include "serialization/DocComments.h"
#include "serialization/Encoder.h"
#include "serialization/Envelope.h"
#include "serialization/Exports.h"

#include <algorithm>
#include <numeric>

namespace talus {

using namespace serialization;

namespace {

struct FunctionRecord {
  std::string name;
  std::string header;
  std::string body;
};

struct ConformanceRecord {
  std::string type;
  std::string requirement;
  std::string function;
};

struct NominalRecord {
  NominalDecl decl;
  bool isExternal;
};

} // namespace

/// What goes into a file, with no pointer into the module.
struct CompiledModuleWriter::Snapshot {
  explicit Snapshot(const Module& module)
      : name(module.name), isProgram(module.isProgram), imports(module.imports), interface(module.interface) {
    for (const std::string& nominal : module.nominals)
      if (const NominalDecl* decl = findNominal(nominal)) nominals.push_back({*decl, false});
    for (const Conformance& conformance : module.conformances)
      conformances.push_back({conformance.type, conformance.requirement, conformance.function->name});
  }

  std::string name;
  bool isProgram;
  std::vector<std::string> imports;
  std::vector<InterfaceEntry> interface;
  std::vector<NominalRecord> nominals;
  std::vector<ConformanceRecord> conformances;
  std::vector<Global> globals;
  std::vector<Witness> witnesses;
  std::vector<FunctionRecord> functions;
  /// The headers that the interface hash covers, with no locations or bodies.
  std::vector<FunctionRecord> visibleHeaders;
  std::vector<UsedLayout> usedLayouts;
};

namespace {

using Snapshot = CompiledModuleWriter::Snapshot;

class ModuleEncoder : Encoder {
public:
  using Encoder::Encoder;

  std::string encode(const Snapshot& module, const std::vector<FunctionRecord>& functionRecords, uint64_t interfaceHash,
                     const std::vector<ImportRecord>& compiledAgainst, const std::vector<UsedLayout>& usedLayouts) {
    auto functions = sortedBy(functionRecords, &FunctionRecord::name);
    auto witnesses = sortedBy(module.witnesses, &Witness::original);
    auto conformances = sortedBy(module.conformances, &ConformanceRecord::type);
    auto globals = sortedBy(module.globals, &Global::name);
    auto entries = sortedBy(module.interface, &InterfaceEntry::name);
    auto nominals = each(module.nominals, [&](const NominalRecord& record) { return nominal(record); });
    auto records = each(compiledAgainst, [&](const ImportRecord& record) {
      return schema::CreateImportRecord(builder, builder.CreateString(record.name), record.interfaceHash);
    });
    auto layouts = usedLayouts.empty() ? 0 : each(usedLayouts, [&](const UsedLayout& used) {
      auto name = builder.CreateString(used.name);
      return schema::CreateUsedLayout(builder, name, builder.CreateString(used.layout));
    });
    auto imports = builder.CreateVectorOfStrings(module.imports);
    auto name = builder.CreateString(module.name);
    return finish(schema::CreateModule(builder, pools(), name, module.isProgram, imports, interfaceHash, records,
                                       entries, nominals, globals, conformances, witnesses, functions, layouts));
  }

private:
  using Key = Offset<flatbuffers::String>;

  Offset<flatbuffers::Vector<uint8_t>> nested(const std::string& buffer) {
    if (buffer.empty()) return 0;
    builder.ForceVectorAlignment(buffer.size(), 1, alignof(uint64_t));
    return builder.CreateVector(reinterpret_cast<const uint8_t*>(buffer.data()), buffer.size());
  }

  Offset<schema::Function> entry(const FunctionRecord& function, Key key, uint32_t position) {
    auto body = nested(function.body);
    uint64_t hash = function.body.empty() ? 0 : hashBytes(function.header + function.body);
    return schema::CreateFunction(builder, key, position, nested(function.header), body, hash);
  }

  Offset<schema::Witness> entry(const Witness& witness, Key key, uint32_t position) {
    auto home = string(witness.home);
    auto parameters = list(witness.parameters);
    auto results = list(witness.results);
    auto jvp = string(witness.jvp);
    auto vjp = string(witness.vjp);
    // Release 0.1 had no traces, and an interface keeps its hash.
    bool hasTrace = witness.hasTrace && isStoring();
    auto trace = hasTrace ? string(witness.trace) : Offset<flatbuffers::String>();
    return schema::CreateWitness(builder, key, position, home, parameters, results, witness.order,
                                 witness.linkage == Linkage::Public, witness.isSerialized, witness.isDefinition, jvp,
                                 vjp, static_cast<uint8_t>(witness.missing), hasTrace, trace);
  }

  Offset<schema::Conformance> entry(const ConformanceRecord& conformance, Key key, uint32_t position) {
    auto requirement = builder.CreateString(conformance.requirement);
    return schema::CreateConformance(builder, key, position, requirement, builder.CreateString(conformance.function));
  }

  Offset<schema::Global> entry(const Global& global, Key key, uint32_t position) {
    return schema::CreateGlobal(builder, key, position, type(global.type), global.linkage == Linkage::Public,
                                global.isDefinition);
  }

  Offset<schema::InterfaceEntry> entry(const InterfaceEntry& declaration, Key key, uint32_t position) {
    auto text = builder.CreateString(isStoring() ? declaration.text : withoutDocComments(declaration.text));
    return schema::CreateInterfaceEntry(builder, key, position, text);
  }

  template <class Item>
  auto sortedBy(const std::vector<Item>& items, std::string Item::* key)
      -> Offset<flatbuffers::Vector<decltype(entry(items[0], {}, 0))>> {
    std::vector<uint32_t> positions(items.size());
    std::iota(positions.begin(), positions.end(), 0);
    std::ranges::sort(positions, {},
                      [&](uint32_t at) { return std::pair<std::string_view, uint32_t>(items[at].*key, at); });
    return each(positions, [&](uint32_t at) { return entry(items[at], builder.CreateString(items[at].*key), at); });
  }

  Offset<schema::Nominal> nominal(const NominalRecord& record) {
    const NominalDecl& decl = record.decl;
    auto members = each(decl.members, [&](const Member& member) {
      auto name = string(member.name);
      return schema::CreateMember(builder, name, type(member.type), member.noDerivative, member.isShape,
                                  member.isIndirect);
    });
    return schema::CreateNominal(builder, builder.CreateString(decl.name), decl.isEnum, decl.isDifferentiable,
                                 decl.genericCount, members, record.isExternal);
  }
};

std::string write(const Snapshot& module, const std::vector<ImportRecord>& compiledAgainst) {
  uint64_t interfaceHash = hashBytes(
      ModuleEncoder(Encoder::Purpose::Hashing).encode(module, module.visibleHeaders, /*interfaceHash=*/0, {}, {}));
  return seal(ModuleEncoder().encode(module, module.functions, interfaceHash, compiledAgainst, module.usedLayouts));
}

/// `inFull` stores its locations and its body too.
void addFunction(Snapshot& module, const Function& function, bool inFull) {
  bool hasBody = inFull && !function.isDeclaration();
  module.functions.push_back({function.name, encodeHeader(function, inFull), hasBody ? encodeBody(function) : ""});
  // A private function that travels is of use only with its body, whose hash covers the header.
  if (!hasBody || function.linkage == Linkage::Public)
    module.visibleHeaders.push_back({function.name, encodeHeader(function, false, Encoder::Purpose::Hashing), ""});
}

} // namespace

std::string writeWholeModule(const Module& module) {
  Snapshot snapshot(module);
  for (const NominalDecl* decl : externalNominals(module)) {
    snapshot.nominals.push_back({*decl, true});
    snapshot.usedLayouts.push_back({decl->name, printNominal(*decl)});
  }
  snapshot.globals = module.globals;
  snapshot.witnesses = module.witnesses;
  for (const Function* function : module.functions()) addFunction(snapshot, *function, true);
  return write(snapshot, {});
}

CompiledModuleWriter::CompiledModuleWriter(const Module& raw) : snapshot(std::make_unique<Snapshot>(raw)) {
  Exports exports = findExports(raw);
  for (const NominalDecl* decl : externalNominalsOfExports(raw, exports.functions, exports.globals))
    snapshot->usedLayouts.push_back({decl->name, printNominal(*decl)});
  snapshot->globals = std::move(exports.globals);
  for (const Function* function : exports.functions)
    addFunction(*snapshot, *function, function->travels && !function->isDeclaration());
}

CompiledModuleWriter::~CompiledModuleWriter() = default;

std::string CompiledModuleWriter::finish(const std::vector<Witness>& witnesses,
                                         const std::vector<ImportRecord>& compiledAgainst) {
  snapshot->witnesses.clear();
  for (const Witness& witness : witnesses) {
    if (witness.home != snapshot->name || witness.linkage != Linkage::Public) continue;
    Witness& exported = snapshot->witnesses.emplace_back(witness);
    if (!witness.isSerialized) exported.forgetDefinition();
  }
  std::ranges::sort(snapshot->witnesses, {}, &Witness::symbol);
  return write(*snapshot, compiledAgainst);
}

} // namespace talus
