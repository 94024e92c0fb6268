#include "driver/Stamp.h"

#include "serialization/DocComments.h"
#include "serialization/ModuleFile.h"
#include "support/Hash.h"

#include <cstdlib>
#include <cstring>

namespace talus::driver {
namespace {

unsigned toNumber(const std::string& text) { return static_cast<unsigned>(std::strtoul(text.c_str(), nullptr, 10)); }

/// Removes the last stamp from `object`.
std::optional<Stamp> takeStamp(std::string_view& object) {
  constexpr std::string_view magic = Stamp::magic;
  uint64_t size = 0;
  if (!object.ends_with(magic) || object.size() < magic.size() + sizeof size) return std::nullopt;
  object.remove_suffix(magic.size() + sizeof size);
  std::memcpy(&size, object.data() + object.size(), sizeof size);
  TextList texts = size <= object.size() ? decodeList(object.substr(object.size() - size)) : TextList();
  if (texts.size() < 9) return std::nullopt;
  object.remove_suffix(size);
  Stamp stamp{
      texts[0], texts[1], texts[2], !texts[3].empty(), {}, texts[5], decodeFacts(texts[6]), decodeFacts(texts[7])};
  TextList exports = decodeList(texts[4]);
  for (size_t i = 0; i + 2 <= exports.size(); i += 2) stamp.cExports.push_back({exports[i], exports[i + 1]});
  TextList functions = decodeList(texts[8]);
  for (size_t i = 0; i + 4 <= functions.size(); i += 4)
    stamp.cFunctions.push_back(
        {functions[i], Location::at(functions[i + 1], toNumber(functions[i + 2]), toNumber(functions[i + 3]))});
  return stamp;
}

} // namespace

Fact Fact::in(const ModuleFile& file, const std::string& symbol) {
  return {std::string(file.name()), symbol,
          std::to_string(symbol.empty() ? file.interfaceHash() : file.bodyHash(symbol))};
}

std::vector<Fact> interfaceFacts(ModuleFile& file) {
  std::unique_ptr<Module> module = file.isResilient() ? file.readWhole() : nullptr;
  if (!module) return {Fact::in(file, "")};
  std::vector<Fact> facts;
  for (const InterfaceEntry& entry : module->interface)
    facts.push_back({module->name, entry.name, hashText(withoutDocComments(entry.text))});
  for (const Witness& witness : module->witnesses)
    facts.push_back({module->name, witness.symbol(), toText(static_cast<int>(witness.missing))});
  for (const std::string& name : module->nominals) {
    Hasher layout;
    for (const Member& member : findNominal(name)->members)
      layout.add(member.name).add(member.type.str()).add(toText(member.noDerivative));
    facts.push_back({module->name, name, layout.finish()});
  }
  return facts;
}

std::string encodeFacts(const std::vector<Fact>& facts) {
  std::string bytes;
  for (const Fact& fact : facts) bytes += encodeList({fact.module, fact.symbol, fact.hash});
  return bytes;
}

std::vector<Fact> decodeFacts(std::string_view bytes) {
  TextList texts = decodeList(bytes);
  std::vector<Fact> facts;
  for (size_t i = 0; i + 3 <= texts.size(); i += 3) facts.push_back({texts[i], texts[i + 1], texts[i + 2]});
  return facts;
}

void Stamp::appendTo(std::string& object) const {
  std::string functions;
  for (const auto& [symbol, at] : cFunctions)
    functions += encodeList({symbol, std::string(at.file()), toText(at.line()), toText(at.column())});
  std::string exports;
  for (const auto& [symbol, typesHash] : cExports) exports += encodeList({symbol, typesHash});
  std::string bytes = encodeList({module, compilerVersion, sourceHash, definesMain ? "main" : "", exports, cHeader,
                                  encodeFacts(provided), encodeFacts(used), functions});
  uint64_t size = bytes.size();
  object.append(bytes).append(reinterpret_cast<const char*>(&size), sizeof size).append(magic);
}

std::vector<Stamp> Stamp::allOf(std::string_view file) {
  std::vector<Stamp> stamps;
  while (std::optional<Stamp> stamp = takeStamp(file)) stamps.push_back(std::move(*stamp));
  return stamps;
}

} // namespace talus::driver
