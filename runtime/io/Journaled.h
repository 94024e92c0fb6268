// Reads and writes of files, as the journal must see them.
#pragma once

#include "runtime/Thread.h"
#include "runtime/io/Files.h"

#include <cstring>

namespace talus::runtime {

inline int64_t keyOf(std::string_view path) { return static_cast<int64_t>(std::hash<std::string_view>()(path)); }

/// A file's bytes. A rerun gets what the first run read, whatever has become of the file.
inline std::string readFileOnce(std::string_view function, const std::string& path) {
  Journal& journal = currentThread().journal;
  if (!journal.announce(CallKind::Read)) return readFile(path);
  // The count of the bytes, and then the bytes.
  std::vector<int64_t> fresh;
  if (journal.beginCall({function, CallKind::Read, keyOf(path)})) {
    const std::string bytes = readFile(path);
    fresh.assign(2 + (bytes.size() / sizeof(int64_t)), std::ssize(bytes));
    std::memcpy(&fresh[1], bytes.data(), bytes.size());
  }
  const Words words = journal.endCall(fresh);
  return {reinterpret_cast<const char*>(&words[1]), static_cast<size_t>(words[0])};
}

/// Writes the bytes that `format` gives, unless this is a rerun.
template <class Format>
void writeFileOnce(std::string_view function, const std::string& path, std::span<const double> numbers, Format format) {
  Journal& journal = currentThread().journal;
  const bool isOpen = journal.announce(CallKind::Action);
  int64_t hash = 0;
  for (size_t i = 0; isOpen && i < numbers.size(); ++i) hash = mixReal(hash, numbers[i]);
  if (!isOpen || journal.beginCall({function, CallKind::Action, keyOf(path), hash})) writeFile(path, format());
  if (isOpen) journal.endCall(0);
}

} // namespace talus::runtime
