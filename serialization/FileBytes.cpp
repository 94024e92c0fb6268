#include "serialization/FileBytes.h"

#include "support/Files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

namespace talus::serialization {

std::unique_ptr<FileBytes> FileBytes::map(const std::string& path) {
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) return nullptr;
  auto size = static_cast<size_t>(status.st_size);
  // The checksum reads every page, so they are all asked for at once.
  void* address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file.get(), 0);
  if (address == MAP_FAILED) {
    std::optional<std::string> bytes = readAll(file.get());
    return bytes ? std::make_unique<FileBytes>(std::move(*bytes)) : nullptr;
  }
  auto result = std::make_unique<FileBytes>("");
  result->mapped = {static_cast<const char*>(address), size};
  return result;
}

FileBytes::~FileBytes() {
  if (!mapped.empty()) munmap(const_cast<char*>(mapped.data()), mapped.size());
}

} // namespace talus::serialization
