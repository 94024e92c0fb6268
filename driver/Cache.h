#pragma once

#include "support/Files.h"

#include <cstdint>
#include <ctime>
#include <optional>
#include <string>

namespace talus::driver {

/// A folder of files that several builds may share.
///
/// A blob is named by the hash of its content, and a record by a key. Each is written whole or not at all, and checked
/// when it is read. A build holds a shared lock, so nothing that it has seen is removed under it.
class Cache {
public:
  /// An empty `folder` stands for the default one.
  explicit Cache(const std::string& folder);

  /// Gives the blob's name.
  std::string storeBlob(std::string_view bytes, bool executable = false);
  /// Nothing unless it is there and undamaged.
  std::optional<std::string> blob(const std::string& name) const;
  bool hasBlob(const std::string& name) const { return blob(name).has_value(); }
  std::string blobPath(const std::string& name) const;

  void storeRecord(const std::string& key, std::string_view bytes);
  std::optional<std::string> record(const std::string& key) const;
  /// The file starts with the record's bytes, so that of an object can be linked.
  std::string recordPath(const std::string& key) const;

  /// A name for a temporary file. If a killed build leaves the file behind, `trim` and `clear` remove it.
  std::string temporaryPath() const { return temporaryPathIn(folder); }

  /// Removes the least recently used files if the cache is over its limit and no other build uses it. What this build
  /// used stays.
  void trim();
  /// Waits for other builds, and removes every file.
  void clear();

private:
  void store(const std::string& path, std::string_view bytes, bool executable);
  std::optional<std::string> load(const std::string& path) const;
  /// Adds to the total size kept in the file `talus.size`, and gives the sum. It spares most builds a listing of the
  /// folder. It may run high, since a file that is stored twice counts twice; `trim` then corrects it.
  int64_t addToTotal(int64_t bytes);

  std::string folder;
  Descriptor lock;
  int64_t limit;
  /// When this build opened the cache. Each file that it uses gets a later time.
  timespec opened{};
};

} // namespace talus::driver
