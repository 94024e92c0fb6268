#include "driver/TemporaryFile.h"

#include "support/Files.h"
#include "support/Format.h"

#include <random>
#include <unistd.h>

namespace talus::driver {
namespace {

uint64_t randomNumber() {
  std::random_device source;
  return std::uniform_int_distribution<uint64_t>()(source);
}

} // namespace

TemporaryFile::TemporaryFile(const std::string& folder)
    : path(joinPath(folder, format("{}{}", prefix, randomNumber()))) {}

TemporaryFile::~TemporaryFile() { unlink(path.c_str()); }

} // namespace talus::driver
