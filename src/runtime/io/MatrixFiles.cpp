// `readMatrix` and `writeMatrix`.
#include "runtime/Runtime.h"
#include "runtime/io/Table.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

namespace talus::runtime {
namespace {

[[noreturn]] void stopOnFile(std::string_view verb, const std::string& path, std::string_view cause) {
  stop("cannot " + std::string(verb) + " '" + path + "': " + std::string(cause));
}

std::string readFile(const std::string& path) {
  std::FILE* file = std::fopen(path.c_str(), "rbe");
  if (!file) stopOnFile("read", path, std::strerror(errno));
  std::string bytes;
  char block[BUFSIZ];
  while (!std::feof(file) && !std::ferror(file)) bytes.append(block, std::fread(block, 1, sizeof block, file));
  const int error = std::ferror(file) ? errno : 0;
  std::fclose(file);
  if (error) stopOnFile("read", path, std::strerror(error));
  return bytes;
}

/// Gives `errno`, or 0.
int writeBytes(const std::string& path, std::string_view bytes) {
  std::FILE* file = std::fopen(path.c_str(), "wbe");
  if (!file) return errno;
  const bool isWritten = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size();
  return std::fclose(file) == 0 && isWritten ? 0 : errno;
}

/// A failure leaves the old file whole. Links, pipes and devices cannot be replaced, and are written in place.
void writeFile(const std::string& path, std::string_view bytes) {
  struct stat status{};
  const bool isReplaceable = lstat(path.c_str(), &status) != 0 || S_ISREG(status.st_mode);
  const std::string draft = isReplaceable ? path + ".partial" + std::to_string(gettid()) : path;
  int error = writeBytes(draft, bytes);
  if (isReplaceable && !error && std::rename(draft.c_str(), path.c_str()) != 0) error = errno;
  if (isReplaceable && error) std::remove(draft.c_str());
  if (error) stopOnFile("write", path, std::strerror(error));
}

char delimiterFor(std::string_view path) {
  if (path.ends_with(".csv")) return ',';
  return path.ends_with(".tsv") ? '\t' : ' ';
}

} // namespace

extern "C" {

void talus_read_matrix(const String* name, const int64_t* skipLines, int64_t* rows, int64_t* columns,
                       Array<double>* elements) {
  const std::string path(view(*name));
  if (*skipLines < 0) stopOnFile("read", path, "'skipLines' must not be negative");
  try {
    const Table table = parseTable(readFile(path), *skipLines);
    *rows = table.rows;
    *columns = table.columns;
    *elements = makeArray<double>(std::ssize(table.elements));
    std::ranges::copy(table.elements, elements->begin());
  } catch (const TableError& error) {
    stopOnFile("read", path, error.cause);
  } catch (const std::bad_alloc&) {
    stopOnFile("read", path, "it does not fit in memory");
  }
}

void talus_write_matrix(const Array<double>* elements, const int64_t* rows, const int64_t* columns,
                        const bool* isSingle, const String* name) {
  if (isMuted()) return;
  const std::string path(view(*name));
  const TableView table{*rows, *columns, {elements->begin(), elements->end()}, *isSingle};
  writeFile(path, path.ends_with(".npy") ? formatNpy(table) : formatDelimited(table, delimiterFor(path)));
}
}

} // namespace talus::runtime
