#include "support/Files.h"

#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/MemoryBuffer.h>

#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <unistd.h>

namespace talus {
namespace {

namespace fs = llvm::sys::fs;

/// Leaves the cause of a failure where `lastSystemError` finds it.
bool succeeded(std::error_code error) {
  if (error) errno = error.value();
  return !error;
}

/// LLVM's `TempFile` and `writeToOutput` do not serve here, since they install signal handlers. A signal that the user
/// has ignored, as `nohup` does, would then break the build, and kill the program that `talus run` starts.
std::error_code replaceFile(const std::string& path, std::string_view bytes, unsigned permissions) {
  std::string draft = temporaryPathIn(folderOf(path));
  int file = -1;
  if (std::error_code error = fs::openFileForWrite(draft, file, fs::CD_CreateNew, fs::OF_None, permissions))
    return error;
  llvm::FileRemover remover(draft);
  std::error_code writeError = writeAll(file, bytes) ? std::error_code() : llvm::errnoAsErrorCode();
  std::error_code closeError = fs::closeFile(file);
  return writeError ? writeError : closeError ? closeError : fs::rename(draft, path);
}

} // namespace

Descriptor::~Descriptor() {
  int cause = errno;
  if (number >= 0) close(number);
  errno = cause;
}

std::string lastSystemError() { return std::strerror(errno); }

std::optional<std::string> readAll(int descriptor) {
  llvm::SmallString<0> bytes;
  if (!succeeded(llvm::errorToErrorCode(fs::readNativeFileToEOF(descriptor, bytes)))) return std::nullopt;
  return std::string(bytes);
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
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/true, /*IsVolatile=*/true);
  if (!succeeded(file.getError())) return std::nullopt;
  return (*file)->getBuffer().str();
}

bool writeFile(const std::string& path, std::string_view bytes, bool executable) {
  if (!isStream(path)) return succeeded(replaceFile(path, bytes, executable ? 0777 : 0666));
  Descriptor stream(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  return stream && writeAll(stream.get(), bytes);
}

std::string temporaryPathIn(std::string_view folder) {
  // LLVM puts a random digit in place of every `%`, so it must not see the folder's name.
  llvm::SmallString<32> name;
  fs::createUniquePath(llvm::Twine(temporaryPrefix) + "%%%%%%%%%%%%%%%%", name, /*MakeAbsolute=*/false);
  return joinPath(folder, name.str());
}

bool isFile(const std::string& path) { return fs::is_regular_file(path); }

bool isStream(const std::string& path) { return fs::exists(path) && (!isFile(path) || path.starts_with("/dev/std")); }

bool makeFolders(const std::string& path) {
  if (path.empty() || fs::is_directory(path)) return true;
  return succeeded(fs::create_directories(path, /*IgnoreExisting=*/true, fs::all_all)) &&
         (fs::is_directory(path) || succeeded(std::make_error_code(std::errc::file_exists)));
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
  llvm::SmallString<128> resolved;
  return fs::real_path(path.empty() ? "." : path, resolved) ? "" : std::string(resolved);
}

const std::string& libraryFolder() {
  static const std::string folder = joinPath(folderOf(folderOf(realPath("/proc/self/exe"))), "lib/talus");
  return folder;
}

} // namespace talus
