#include "driver/Cache.h"

#include "driver/Failure.h"
#include "support/Hash.h"

#include <llvm/Support/FileSystem.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace talus::driver {
namespace {

TALUS_DIAGNOSTIC(CannotUseCache, "cannot write to the cache '{}': {}; make room, or name another with '--cache-dir'");
TALUS_DIAGNOSTIC(BadCacheLimit, "TALUS_CACHE_SIZE is '{}', but must be a size such as 500M or 2G");

constexpr int64_t defaultLimit = int64_t{1} << 30;

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

bool isWritable(const std::string& folder) { return makeFolders(folder) && access(folder.c_str(), W_OK) == 0; }

std::string defaultFolder() {
  if (std::string named = environment("TALUS_CACHE_DIR"); !named.empty()) return named;
  for (const std::string& folder : {environment("XDG_CACHE_HOME") + "/talus", environment("HOME") + "/.cache/talus"})
    if (folder != "/talus" && folder != "/.cache/talus" && isWritable(folder)) return folder;
  // There is no home folder to write in. Programs run from the cache, so a folder in /tmp must be this user's own.
  std::string folder = format("/tmp/talus-cache-{}", getuid());
  mkdir(folder.c_str(), 0700);
  struct stat status{};
  if (lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != getuid())
    fail({}, CannotUseCache, folder, "it is not this user's own folder");
  return folder;
}

int64_t sizeLimit() {
  std::string text = environment("TALUS_CACHE_SIZE");
  if (text.empty()) return defaultLimit;
  uint32_t number = 0;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  constexpr std::string_view units[] = {"", "K", "M", "G"};
  const auto* unit = std::ranges::find(units, end);
  if (error != std::errc() || unit == std::end(units)) fail({}, BadCacheLimit, text);
  return int64_t{number} << (10 * (unit - units));
}

/// Takes a shared (`F_RDLCK`) or exclusive (`F_WRLCK`) lock. `flock` would not do: it loses the shared lock when an
/// attempt to make it exclusive fails.
bool setLock(const Descriptor& file, short type, bool wait) {
  struct flock request{};
  request.l_type = type;
  return fcntl(file.get(), wait ? F_OFD_SETLKW : F_OFD_SETLK, &request) == 0;
}

struct StoredFile {
  llvm::sys::TimePoint<> lastUse;
  int64_t size;
  std::string path;
};

/// Only files with the cache's own names, since the user may have named a folder that holds others.
std::vector<StoredFile> listFiles(const std::string& folder) {
  std::vector<StoredFile> files;
  std::error_code error;
  for (llvm::sys::fs::directory_iterator entry(folder, error, /*follow_symlinks=*/false), end; !error && entry != end;
       entry.increment(error)) {
    std::string name = fileNameOf(entry->path());
    if (!name.ends_with(".talusblob") && !name.ends_with(".talusrecord") && !name.starts_with(temporaryPrefix))
      continue;
    if (auto status = entry->status())
      files.push_back({status->getLastModificationTime(), static_cast<int64_t>(status->getSize()), entry->path()});
  }
  return files;
}

} // namespace

Cache::Cache(const std::string& named) : folder(named.empty() ? defaultFolder() : named), limit(sizeLimit()) {
  if (makeFolders(folder))
    lock = Descriptor(open(joinPath(folder, "talus.lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!lock) fail({}, CannotUseCache, folder, lastSystemError());
  setLock(lock, F_RDLCK, true);
  // The kernel stamps files by the coarse clock. By the exact one, a file used just after this could look older.
  clock_gettime(CLOCK_REALTIME_COARSE, &opened);
}

std::string Cache::blobPath(const std::string& name) const { return joinPath(folder, name + ".talusblob"); }

void Cache::store(const std::string& path, std::string_view bytes, bool executable) {
  if (!writeFile(path, bytes, executable)) fail({}, CannotUseCache, folder, lastSystemError());
  addToTotal(static_cast<int64_t>(bytes.size()));
}

std::optional<std::string> Cache::load(const std::string& path) const {
  // A file's time of change records its last use, for `trim`.
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  return readFile(path);
}

std::string Cache::storeBlob(std::string_view bytes, bool executable) {
  std::string name = hashText(bytes);
  store(blobPath(name), bytes, executable);
  return name;
}

std::optional<std::string> Cache::blob(const std::string& name) const {
  std::optional<std::string> bytes = load(blobPath(name));
  if (bytes && hashText(*bytes) != name) bytes.reset();
  return bytes;
}

std::string Cache::recordPath(const std::string& key) const { return joinPath(folder, key + ".talusrecord"); }

// A record's file holds its bytes and then their hash. The hash is as long as a key, which is a hash too.
void Cache::storeRecord(const std::string& key, std::string_view bytes) {
  store(recordPath(key), std::string(bytes) + hashText(bytes), false);
}

std::optional<std::string> Cache::record(const std::string& key) const {
  std::optional<std::string> stored = load(recordPath(key));
  if (!stored || stored->size() < key.size()) return std::nullopt;
  size_t size = stored->size() - key.size();
  if (!stored->ends_with(hashText({stored->data(), size}))) return std::nullopt;
  stored->resize(size);
  return stored;
}

int64_t Cache::addToTotal(int64_t bytes) {
  Descriptor file(open(joinPath(folder, "talus.size").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  setLock(file, F_WRLCK, true);
  int64_t total = 0;
  if (pread(file.get(), &total, sizeof total, 0) != sizeof total || total < 0 || total > INT64_MAX / 2) total = 0;
  total += bytes;
  // If the total cannot be stored, a huge one makes `trim` look at the files themselves.
  return pwrite(file.get(), &total, sizeof total, 0) == sizeof total ? total : INT64_MAX / 2;
}

// LLVM's `pruneCache` does not serve here: it may remove what this build has used, such as the program about to run.
void Cache::trim() {
  int64_t recorded = addToTotal(0);
  if (recorded <= limit || !setLock(lock, F_WRLCK, false)) return;
  std::vector<StoredFile> files = listFiles(folder);
  std::ranges::sort(files, {}, &StoredFile::lastUse);
  int64_t total = 0;
  for (const StoredFile& file : files) total += file.size;
  llvm::sys::TimePoint<> buildStart = llvm::sys::toTimePoint(opened.tv_sec, opened.tv_nsec);
  // Going well under the limit spares the next builds this work.
  for (const StoredFile& file : files)
    if (total > limit / 4 * 3 && file.lastUse < buildStart && unlink(file.path.c_str()) == 0) total -= file.size;
  addToTotal(total - recorded);
  setLock(lock, F_RDLCK, false);
}

void Cache::clear() {
  // Give up the shared lock first, or two `talus clean`s would each wait for the other's.
  setLock(lock, F_UNLCK, false);
  setLock(lock, F_WRLCK, true);
  for (const StoredFile& file : listFiles(folder))
    if (unlink(file.path.c_str()) != 0) fail({}, CannotUseCache, folder, lastSystemError());
  unlink(joinPath(folder, "talus.size").c_str());
}

} // namespace talus::driver
