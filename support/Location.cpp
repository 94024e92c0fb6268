#include "support/Location.h"

#include <unordered_set>

namespace talus {

struct Location::Record {
  std::string_view file;
  unsigned line;
  unsigned column;
  const Record* caller;
  std::string_view function;
  bool operator==(const Record&) const = default;
};

namespace {

struct RecordHash {
  size_t operator()(const Location::Record& record) const {
    std::hash<const void*> address;
    return (address(record.file.data()) * 31 + address(record.caller)) * 1000003 + size_t{record.line} * 257 +
           record.column;
  }
};

struct TextHash : std::hash<std::string_view> {
  using is_transparent = void;
};

const Location::Record* internRecord(const Location::Record& record) {
  static auto& records = *new std::unordered_set<Location::Record, RecordHash>;
  return &*records.insert(record).first;
}

} // namespace

std::string_view intern(std::string_view text) {
  static auto& texts = *new std::unordered_set<std::string, TextHash, std::equal_to<>>;
  auto found = texts.find(text);
  return found != texts.end() ? *found : *texts.emplace(text).first;
}

Location Location::at(std::string_view file, unsigned line, unsigned column) {
  return Location(internRecord({intern(file), line, column, nullptr, {}}));
}

Location Location::inlinedAt(Location call, std::string_view function) const {
  if (!record) return call;
  if (!call) return *this;
  Record inlined = *record;
  if (record->caller) {
    inlined.caller = caller().inlinedAt(call, function).record;
  } else {
    inlined.caller = call.record;
    inlined.function = intern(function);
  }
  return Location(internRecord(inlined));
}

std::string_view Location::file() const { return record ? record->file : std::string_view(); }
unsigned Location::line() const { return record ? record->line : 0; }
unsigned Location::column() const { return record ? record->column : 0; }
Location Location::caller() const { return Location(record ? record->caller : nullptr); }
std::string_view Location::inlinedFunction() const { return record ? record->function : std::string_view(); }

std::string Location::str() const {
  return std::string(file()) + ":" + std::to_string(line()) + ":" + std::to_string(column());
}

} // namespace talus
