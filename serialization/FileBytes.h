#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace talus::serialization {

/// The bytes of a file, mapped or held in memory. They never move.
class FileBytes {
public:
  /// Null if the file cannot be read; `lastSystemError` then gives the cause.
  static std::unique_ptr<FileBytes> map(const std::string& path);

  explicit FileBytes(std::string bytes) : held(std::move(bytes)) {}
  FileBytes(const FileBytes&) = delete;
  FileBytes& operator=(const FileBytes&) = delete;
  ~FileBytes();

  std::string_view view() const { return mapped.empty() ? held : mapped; }

private:
  std::string held;
  std::string_view mapped;
};

} // namespace talus::serialization
