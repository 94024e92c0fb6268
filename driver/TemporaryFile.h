#pragma once

#include <string>

namespace talus::driver {

/// A fresh name in a folder. Whatever has that name is removed with this object.
class TemporaryFile {
public:
  static constexpr std::string_view prefix = ".talus-";

  explicit TemporaryFile(const std::string& folder);
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  const std::string path;
};

} // namespace talus::driver
