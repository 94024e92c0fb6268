#include "support/Files.h"

#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

namespace talus {
namespace {

/// Process numbers alone would collide between containers that share a folder.
std::string temporaryNameBeside(const std::string& path) {
  unsigned long number = 0;
  if (getrandom(&number, sizeof number, 0) < 0) number = static_cast<unsigned long>(getpid());
  return joinPath(folderOf(path), ".talus-" + std::to_string(number) + ".tmp");
}

} // namespace

Descriptor::~Descriptor() {
  int cause = errno;
  if (number >= 0) close(number);
  errno = cause;
}

std::string lastSystemError() { return std::strerror(errno); }

std::optional<std::string> readAll(int descriptor) {
  std::string bytes;
  char buffer[1 << 16];
  while (ssize_t count = read(descriptor, buffer, sizeof buffer)) {
    if (count < 0 && errno != EINTR) return std::nullopt;
    if (count > 0) bytes.append(buffer, static_cast<size_t>(count));
  }
  return bytes;
}

bool writeAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
  }
  return true;
}

std::optional<std::string> readFile(const std::string& path) {
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file ? readAll(file.get()) : std::nullopt;
}

bool writeFile(const std::string& path, std::string_view bytes, bool executable) {
  struct stat status{};
  if (stat(path.c_str(), &status) == 0 && (!S_ISREG(status.st_mode) || path.starts_with("/dev/std"))) {
    Descriptor device(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    return device && writeAll(device.get(), bytes);
  }
  std::string temporary = temporaryNameBeside(path);
  int file = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, executable ? 0777 : 0666);
  if (file < 0) return false;
  bool written = writeAll(file, bytes);
  if (close(file) == 0 && written && rename(temporary.c_str(), path.c_str()) == 0) return true;
  int cause = errno;
  unlink(temporary.c_str());
  errno = cause;
  return false;
}

bool isFile(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

bool makeFolders(const std::string& path) {
  struct stat status{};
  if (path.empty() || (stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode))) return true;
  if (!makeFolders(folderOf(path))) return false;
  return mkdir(path.c_str(), 0777) == 0 || (errno == EEXIST && !isFile(path));
}

std::string folderOf(std::string_view path) {
  size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return "";
  return std::string(path.substr(0, slash == 0 ? 1 : slash));
}

std::string fileNameOf(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

std::string stemOf(std::string_view path) {
  std::string name = fileNameOf(path);
  return name.substr(0, name.rfind('.'));
}

std::string joinPath(std::string_view folder, std::string_view name) {
  return std::string(folder).append(folder.empty() || folder.ends_with('/') ? "" : "/").append(name);
}

std::string realPath(const std::string& path) {
  char buffer[PATH_MAX];
  return realpath(path.empty() ? "." : path.c_str(), buffer) ? buffer : "";
}

const std::string& libraryFolder() {
  static const std::string folder = joinPath(folderOf(folderOf(realPath("/proc/self/exe"))), "lib/talus");
  return folder;
}

} // namespace talus
