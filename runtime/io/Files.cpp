#include "runtime/io/Files.h"

#include "runtime/Heap.h"
#include "runtime/Runtime.h"

#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <memory>

namespace talus::runtime {
namespace {

/// Gives `errno`, or 0.
int writeAndClose(std::FILE* file, std::string_view bytes) {
  if (!file) return errno;
  const bool isWritten = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size();
  return std::fclose(file) == 0 && isWritten ? 0 : errno;
}

/// The name is random, since threads in two containers that share a folder may have the same number.
std::string draftNameBeside(const std::string& path) {
  uint64_t number = 0;
  if (getrandom(&number, sizeof number, 0) < 0) number = gettid();
  return path.substr(0, path.rfind('/') + 1) + ".talus-" + std::to_string(number) + ".tmp";
}

/// Gives `errno`, or 0. `old` is null if there is no such file yet.
int replaceFile(const std::string& path, const struct stat* old, std::string_view bytes) {
  const std::string draft = draftNameBeside(path);
  std::FILE* file = std::fopen(draft.c_str(), "wbxe");
  if (file && old) fchmod(fileno(file), old->st_mode & ACCESSPERMS);
  int error = writeAndClose(file, bytes);
  if (!error && std::rename(draft.c_str(), path.c_str()) != 0) error = errno;
  if (error) std::remove(draft.c_str());
  return error;
}

/// Whether the path stands for a stream that is open already, which may lead to a file.
bool namesStream(std::string_view path) {
  return path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/");
}

/// Gives `errno`, or 0.
int writeBytes(const std::string& path, std::string_view bytes) {
  if (path == "/dev/stdout") return std::fwrite(bytes.data(), 1, bytes.size(), stdout) == bytes.size() ? 0 : errno;
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) return replaceFile(path, nullptr, bytes);
  char target[PATH_MAX];
  if (!namesStream(path) && realpath(path.c_str(), target) && stat(target, &status) == 0 && S_ISREG(status.st_mode))
    return replaceFile(target, &status, bytes);
  // A pipe, a device, or a link that leads nowhere yet.
  return writeAndClose(std::fopen(path.c_str(), "abe"), bytes);
}

} // namespace

void stopOnFile(std::string_view verb, const std::string& path, std::string_view cause) {
  stop("cannot " + std::string(verb) + " '" + path + "': " + std::string(cause));
}

std::string readFile(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) stopOnFile("read", path, std::strerror(errno));
  // What is made of the bytes needs as much room again.
  const auto checkedSize = [&](int64_t size) {
    if (size > INT64_MAX / 2 || exceedsMemory(2 * size))
      stopOnFile("read", path, "it takes over half of the memory that the machine or TALUS_MEMORY_LIMIT allows");
    return size;
  };
  std::string bytes;
  if (struct stat status{}; fstat(fileno(file.get()), &status) == 0 && S_ISREG(status.st_mode))
    bytes.reserve(checkedSize(status.st_size));
  char block[BUFSIZ];
  while (!std::feof(file.get())) {
    bytes.append(block, std::fread(block, 1, sizeof block, file.get()));
    if (std::ferror(file.get())) stopOnFile("read", path, std::strerror(errno));
    checkedSize(std::ssize(bytes));
  }
  return bytes;
}

void writeFile(const std::string& path, std::string_view bytes) {
  if (const int error = writeBytes(path, bytes)) stopOnFile("write", path, std::strerror(error));
}

} // namespace talus::runtime
