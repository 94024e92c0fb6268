#include "serialization/ModuleFile.h"

#include "ir/UsedNominals.h"
#include "ir/verify/LazyVerifier.h"
#include "serialization/Decoder.h"
#include "serialization/Envelope.h"
#include "serialization/FileBytes.h"
#include "serialization/Upgrade.h"
#include "support/Files.h"

#include <algorithm>

namespace talus {
namespace {

using namespace serialization;

TALUS_DIAGNOSTIC(ModuleFileUnreadable, "cannot read the module file '{}': {}");

constexpr std::string_view malformedCause = "it does not follow the format";

template <class Entry> using List = flatbuffers::Vector<flatbuffers::Offset<Entry>>;

template <class Entry> std::vector<const Entry*> withKey(const List<Entry>* list, std::string_view key) {
  auto isBefore = [&](const Entry* entry) { return view(entry->key()) < key; };
  std::vector<const Entry*> found;
  for (auto at = std::partition_point(list->begin(), list->end(), isBefore); at != list->end(); ++at) {
    if (view(at->key()) != key) break;
    found.push_back(*at);
  }
  return found;
}

template <class Entry> const Entry* firstWithKey(const List<Entry>* list, std::string_view key) {
  std::vector<const Entry*> found = withKey(list, key);
  return found.empty() ? nullptr : found.front();
}

template <class Entry> std::vector<const Entry*> inModuleOrder(const List<Entry>* list) {
  std::vector<const Entry*> entries(list->begin(), list->end());
  std::ranges::sort(entries, {}, &Entry::position);
  return entries;
}

Witness decodeWitness(const schema::Witness& record) {
  return {.original = record.key()->str(),
          .home = std::string(view(record.home())),
          .parameters = indicesOf(record.parameters()),
          .results = indicesOf(record.results()),
          .order = record.order(),
          .linkage = linkageOf(record.is_public()),
          .isSerialized = record.is_serialized(),
          .isDefinition = record.is_definition(),
          .jvp = std::string(view(record.jvp())),
          .vjp = std::string(view(record.vjp())),
          .missing = enumerator(record.missing(), DerivativeKind::Vjp),
          .hasTrace = record.has_trace(),
          .trace = std::string(view(record.trace()))};
}

class LazyModuleFile : public ModuleFile {
public:
  LazyModuleFile(std::unique_ptr<FileBytes> bytes, const schema::Module& root, uint64_t version, std::string path,
                 Diagnostics& diagnostics)
      : bytes(std::move(bytes)), root(root), version(version), pools(*root.pools(), version), filePath(std::move(path)),
        diagnostics(diagnostics), loaded(root.name()->str()) {
    for (const schema::Nominal* nominal : *root.nominals())
      if (!nominal->is_external() || !findNominal(view(nominal->name()))) defineNominal(decodeNominal(*nominal));
  }

  std::string_view name() const override { return view(root.name()); }
  const std::string& path() const override { return filePath; }
  bool isProgram() const override { return root.is_program(); }
  uint64_t interfaceHash() const override { return root.interface_hash(); }
  const std::vector<std::string>& loadedBodies() const override { return bodySymbols; }
  unsigned loadedWitnessCount() const override { return witnessCount; }

  bool isResilient() const override {
    for (const schema::Witness* record : *root.witnesses())
      if (record->is_public() && !record->is_serialized()) return true;
    return false;
  }

  std::vector<std::string> imports() const override {
    return decodeEach(root.imports(), [](const flatbuffers::String* import) { return import->str(); });
  }

  std::vector<ImportRecord> compiledAgainst() const override {
    return decodeEach(root.compiled_against(), [](const schema::ImportRecord* record) {
      return ImportRecord{record->name()->str(), record->interface_hash()};
    });
  }

  std::vector<UsedLayout> usedLayouts() override {
    auto layouts = decodeEach(root.used_layouts(), [](const schema::UsedLayout* record) {
      return UsedLayout{record->name()->str(), record->layout()->str()};
    });
    // Format 1 recorded no layouts, so those of the library's types come from a list.
    if (std::unique_ptr<Module> module = version == 1 ? readWhole() : nullptr)
      for (const NominalDecl* decl : externalNominals(*module))
        if (std::string_view layout = format1::libraryLayoutOf(decl->name); !layout.empty())
          layouts.push_back({decl->name, std::string(layout)});
    return layouts;
  }

  uint64_t bodyHash(std::string_view symbol) const override {
    const schema::Function* record = firstWithKey(root.functions(), symbol);
    return record ? record->hash() : 0;
  }

  std::vector<std::string> interfaceNames() override {
    auto names = decodeEach(root.entries(), [](const schema::InterfaceEntry* entry) { return entry->key()->str(); });
    names.erase(std::unique(names.begin(), names.end()), names.end());
    return names;
  }

  std::vector<std::string> interface(std::string_view name) override {
    std::vector<std::string> texts;
    for (const schema::InterfaceEntry* entry : withKey(root.entries(), name)) texts.push_back(entry->text()->str());
    return texts;
  }

  Function* function(std::string_view symbol) override {
    return guarded([&] { return header(symbol); });
  }

  bool loadBody(Function& function) override {
    if (!function.isDeclaration()) return true;
    const schema::Function* record = firstWithKey(root.functions(), function.name);
    if (!record || !record->body()) return false;
    return guarded([&] {
      decodeBody(*record->body(), version, function, [&](std::string_view symbol) { return header(symbol); });
      if (std::optional<std::string> fault = verifier.findFault(function)) {
        function.blocks.clear();
        reportDamage(filePath, *fault, diagnostics, {});
        return false;
      }
      bodySymbols.push_back(function.name);
      return true;
    });
  }

  const Global* global(std::string_view symbol) override {
    const schema::Global* record = firstWithKey(root.globals(), symbol);
    if (!record) return nullptr;
    return guarded([&] { return &globals.try_emplace(record, decodeGlobal(*record)).first->second; });
  }

  const Conformance* conformance(std::string_view type, std::string_view requirement) override {
    for (const schema::Conformance* record : withKey(root.conformances(), type)) {
      if (view(record->requirement()) != requirement) continue;
      return guarded([&] {
        Conformance decoded = decodeConformance(*record, header(view(record->function())));
        return &conformances.try_emplace(record, std::move(decoded)).first->second;
      });
    }
    return nullptr;
  }

  std::vector<Witness> witnesses(std::string_view original) override {
    std::vector<Witness> declarations = ownWitnesses(original);
    for (Witness& witness : declarations) witness.forgetDefinition();
    return declarations;
  }

  bool loadDefinition(Witness& witness) override {
    for (Witness& stored : ownWitnesses(witness.original)) {
      if (!stored.isSerialized || !stored.isDefinition || stored.symbol() != witness.symbol()) continue;
      witness = std::move(stored);
      ++witnessCount;
      return true;
    }
    return false;
  }

  std::unique_ptr<Module> readPart(FunctionRef<bool(std::string_view)> needsBody) override {
    return guarded([&] {
      auto module = std::make_unique<Module>(root.name()->str());
      readFunctions(*module, needsBody);
      readDeclarations(*module);
      return module;
    });
  }

private:
  /// What `read` gives; or, after an error, its type's default.
  template <class Read> auto guarded(Read read) -> decltype(read()) {
    try {
      return read();
    } catch (const Malformed&) {
      reportDamage(filePath, malformedCause, diagnostics, {});
      return {};
    }
  }

  Function* header(std::string_view symbol) {
    if (Function* known = loaded.findFunction(symbol)) return known;
    const schema::Function* record = firstWithKey(root.functions(), symbol);
    if (!record) return nullptr;
    // It exists before its header is read, since a rule may lead back to it.
    Function* function = loaded.createFunction({.name = std::string(symbol)});
    decodeHeader(*record->header(), version, *function, [&](std::string_view thunk) { return header(thunk); });
    return function;
  }

  std::vector<Witness> ownWitnesses(std::string_view original) {
    return guarded([&] {
      std::vector<Witness> found;
      for (const schema::Witness* record : withKey(root.witnesses(), original))
        if (view(record->home()) == name() && record->is_public()) found.push_back(decodeWitness(*record));
      return found;
    });
  }

  NominalDecl decodeNominal(const schema::Nominal& record) const {
    auto members = decodeEach(record.members(), [&](const schema::Member* member) {
      return Member{std::string(view(member->name())), pools.type(member->type()), member->no_derivative(),
                    member->is_shape(), member->is_indirect()};
    });
    return {record.name()->str(), record.is_enum(), record.is_differentiable(), record.generic_count(),
            std::move(members)};
  }

  Global decodeGlobal(const schema::Global& record) const {
    return {record.key()->str(), pools.type(record.type()), linkageOf(record.is_public()), record.is_definition()};
  }

  static Conformance decodeConformance(const schema::Conformance& record, Function* function) {
    expect(function != nullptr);
    return {record.key()->str(), record.requirement()->str(), function};
  }

  void readFunctions(Module& module, FunctionRef<bool(std::string_view)> needsBody) const {
    std::vector<const schema::Function*> records = inModuleOrder(root.functions());
    for (const schema::Function* record : records) module.createFunction({.name = record->key()->str()});
    auto find = [&](std::string_view symbol) { return module.findFunction(symbol); };
    for (size_t i = 0; i < records.size(); ++i) {
      decodeHeader(*records[i]->header(), version, *module.functions()[i], find);
      if (records[i]->body() && needsBody(view(records[i]->key())))
        decodeBody(*records[i]->body(), version, *module.functions()[i], find);
    }
  }

  void readDeclarations(Module& module) const {
    module.isProgram = isProgram();
    module.imports = imports();
    for (const schema::InterfaceEntry* entry : inModuleOrder(root.entries()))
      module.interface.push_back({entry->key()->str(), entry->text()->str()});
    for (const schema::Nominal* nominal : *root.nominals())
      if (!nominal->is_external()) module.nominals.push_back(nominal->name()->str());
    for (const schema::Global* record : inModuleOrder(root.globals())) module.globals.push_back(decodeGlobal(*record));
    for (const schema::Conformance* record : inModuleOrder(root.conformances()))
      module.conformances.push_back(decodeConformance(*record, module.findFunction(view(record->function()))));
    for (const schema::Witness* record : inModuleOrder(root.witnesses()))
      module.witnesses.push_back(decodeWitness(*record));
  }

  std::unique_ptr<FileBytes> bytes;
  const schema::Module& root;
  uint64_t version;
  Pools pools;
  std::string filePath;
  Diagnostics& diagnostics;
  /// Owns the functions that were asked for.
  Module loaded;
  LazyVerifier verifier{loaded, [this](std::string_view symbol) { return global(symbol); }};
  std::unordered_map<const schema::Global*, Global> globals;
  std::unordered_map<const schema::Conformance*, Conformance> conformances;
  std::vector<std::string> bodySymbols;
  unsigned witnessCount = 0;
};

std::unique_ptr<ModuleFile> openBytes(std::unique_ptr<FileBytes> bytes, const std::string& path,
                                      Diagnostics& diagnostics, Location blame) {
  std::optional<Payload> payload = unseal(bytes->view(), path, diagnostics, blame);
  if (!payload) return nullptr;
  try {
    const auto& root =
        verifiedRoot<schema::Module>(reinterpret_cast<const uint8_t*>(payload->bytes.data()), payload->bytes.size());
    return std::make_unique<LazyModuleFile>(std::move(bytes), root, payload->version, path, diagnostics);
  } catch (const Malformed&) {
    reportDamage(path, malformedCause, diagnostics, blame);
    return nullptr;
  }
}

} // namespace

std::unique_ptr<ModuleFile> ModuleFile::open(const std::string& path, Diagnostics& diagnostics, Location blame) {
  if (std::unique_ptr<FileBytes> bytes = FileBytes::map(path))
    return openBytes(std::move(bytes), path, diagnostics, blame);
  diagnostics.error(blame, ModuleFileUnreadable, path, lastSystemError());
  return nullptr;
}

std::unique_ptr<ModuleFile> ModuleFile::fromBytes(std::string bytes, const std::string& path,
                                                  Diagnostics& diagnostics) {
  return openBytes(std::make_unique<FileBytes>(std::move(bytes)), path, diagnostics, {});
}

bool ModuleFile::hasMagic(std::string_view bytes) { return bytes.starts_with(magic); }

} // namespace talus
