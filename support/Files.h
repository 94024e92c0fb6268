// Files and paths. After a failure, `lastSystemError` gives the cause.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace talus {

/// Owns a file descriptor.
class Descriptor {
public:
  explicit Descriptor(int number = -1) : number(number) {}
  Descriptor(Descriptor&& other) noexcept : number(other.number) { other.number = -1; }
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number, other.number);
    return *this;
  }
  ~Descriptor();

  int get() const { return number; }
  explicit operator bool() const { return number >= 0; }

private:
  int number;
};

std::string lastSystemError();

std::optional<std::string> readAll(int descriptor);
/// Allocates nothing, so that a signal handler may call it.
bool writeAll(int descriptor, std::string_view bytes);
std::optional<std::string> readFile(const std::string& path);
/// Writes beside `path` and renames, so that nobody sees half a file. A device or pipe is written directly.
bool writeFile(const std::string& path, std::string_view bytes, bool executable = false);

/// What the name of every temporary file starts with.
inline constexpr std::string_view temporaryPrefix = ".talus-";
/// A random name in `folder`. No file is made.
std::string temporaryPathIn(std::string_view folder);

/// Whether `path` is a regular file, or a link to one.
bool isFile(const std::string& path);
/// Whether `path` is a device, a pipe or the like, which must be written in place and not replaced.
bool isStream(const std::string& path);
/// Makes the folder and any missing folders above it.
bool makeFolders(const std::string& path);

// These work on the text of a path. LLVM's do not serve, since they take `//Main.talus` for the name of a host.

/// All before the last slash: empty if there is none.
std::string folderOf(std::string_view path);
std::string fileNameOf(std::string_view path);
/// The file's name, up to its last dot.
std::string stemOf(std::string_view path);
/// An empty folder is the current one.
std::string joinPath(std::string_view folder, std::string_view name);
/// The absolute path, with no links, `.` or `..`. Empty if there is no such file.
std::string realPath(const std::string& path);

/// The folder of the standard library and the runtime: `lib/talus`, beside the folder of this executable.
const std::string& libraryFolder();

} // namespace talus
