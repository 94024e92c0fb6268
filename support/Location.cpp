#include "support/Location.h"

#include <deque>
#include <unordered_set>
#include <vector>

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

/// A hash set with open addressing. A parse adds a record for almost every token, too many to allocate a node for each.
class Records {
public:
  using Record = Location::Record;

  const Record* intern(const Record& record) {
    if (2 * all.size() >= slots.size()) {
      slots.assign(std::max<size_t>(4 * slots.size(), 1 << 14), nullptr);
      for (const Record& each : all) slotFor(each) = &each;
    }
    const Record*& slot = slotFor(record);
    if (!slot) slot = &all.emplace_back(record);
    return slot;
  }

private:
  const Record*& slotFor(const Record& record) {
    std::hash<const void*> address;
    uint64_t hash = (address(record.file.data()) * 31 + address(record.caller)) * 1000003 +
                    uint64_t{record.line} * 4099 + record.column;
    for (size_t index = hash * 0x9E3779B97F4A7C15U >> 32U;; ++index) {
      const Record*& slot = slots[index & (slots.size() - 1)];
      if (!slot || *slot == record) return slot;
    }
  }

  std::deque<Record> all;
  /// Their number is a power of two.
  std::vector<const Record*> slots;
};

struct TextHash : std::hash<std::string_view> {
  using is_transparent = void;
};

const Location::Record* internRecord(const Location::Record& record) {
  static auto& records = *new Records;
  return records.intern(record);
}

} // namespace

std::string_view intern(std::string_view text) {
  static auto& texts = *new std::unordered_set<std::string, TextHash, std::equal_to<>>;
  auto found = texts.find(text);
  return found != texts.end() ? *found : *texts.emplace(text).first;
}

Location Location::at(std::string_view file, unsigned line, unsigned column) {
  static std::string_view lastFile = intern(file);
  if (file != lastFile) lastFile = intern(file);
  return Location(internRecord({lastFile, line, column, nullptr, {}}));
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
