#include "serialization/Envelope.h"

#include <bit>
#include <xxhash.h>

namespace talus::serialization {
namespace {

TALUS_DIAGNOSTIC(ModuleFileForeign, "'{}' is not a Talus module file; remove it, or compile the module again");
TALUS_DIAGNOSTIC(ModuleFileDamaged, "the module file '{}' is damaged ({}); compile the module again");
TALUS_DIAGNOSTIC(ModuleFileVersion,
                 "the module file '{}' has the {} format {}, and this compiler reads formats 1 to {}; "
                 "compile the module again, or use the compiler that wrote it");

struct Envelope {
  char magic[8];
  uint64_t version;
  uint64_t payloadSize;
  uint64_t checksum;
};
static_assert(sizeof(Envelope) == 32 && std::endian::native == std::endian::little);

} // namespace

uint64_t hashBytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::string seal(std::string_view payload, uint64_t version) {
  Envelope envelope{{}, version, payload.size(), hashBytes(payload)};
  magic.copy(envelope.magic, sizeof envelope.magic);
  return std::string(reinterpret_cast<const char*>(&envelope), sizeof envelope).append(payload);
}

std::optional<Payload> unseal(std::string_view file, const std::string& path, Diagnostics& diagnostics,
                              Location blame) {
  Envelope envelope{};
  file.copy(reinterpret_cast<char*>(&envelope), sizeof envelope);
  std::string_view payload = file.substr(std::min(file.size(), sizeof envelope));
  bool hasEnvelope = file.size() >= sizeof envelope;
  if (!magic.starts_with(file.substr(0, magic.size()))) {
    diagnostics.error(blame, ModuleFileForeign, path);
  } else if (hasEnvelope && (envelope.version == 0 || envelope.version > formatVersion)) {
    diagnostics.error(blame, ModuleFileVersion, path, envelope.version > formatVersion ? "newer" : "unknown",
                      envelope.version, formatVersion);
  } else if (!hasEnvelope || payload.size() < envelope.payloadSize) {
    reportDamage(path, "it is cut short", diagnostics, blame);
  } else if (payload.size() != envelope.payloadSize || hashBytes(payload) != envelope.checksum) {
    reportDamage(path, "its checksum is wrong", diagnostics, blame);
  } else {
    return Payload{payload, envelope.version};
  }
  return std::nullopt;
}

void reportDamage(const std::string& path, std::string_view cause, Diagnostics& diagnostics, Location blame) {
  diagnostics.error(blame, ModuleFileDamaged, path, cause);
}

} // namespace talus::serialization
