#include "driver/Archive.h"

#include "driver/Failure.h"
#include "driver/Stamp.h"
#include "support/Files.h"

#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Object/ArchiveWriter.h>

#include <deque>

namespace talus::driver {
namespace {

TALUS_DIAGNOSTIC(CannotArchive, "a static library cannot hold '{}': {}");

template <class T> T valueOf(llvm::Expected<T> expected, std::string_view subject) {
  if (!expected) fail({}, CannotArchive, subject, llvm::toString(expected.takeError()));
  return std::move(*expected);
}

} // namespace

std::string archiveOf(const std::vector<LinkInput>& inputs) {
  // The members only refer to their names and bytes.
  std::deque<std::string> texts;
  std::vector<std::unique_ptr<llvm::object::Archive>> archives;
  std::vector<llvm::NewArchiveMember> members;
  for (const LinkInput& input : inputs) {
    const std::string& bytes = texts.emplace_back(readOrFail(input.path));
    std::vector<Stamp> stamps = Stamp::allOf(bytes);
    llvm::MemoryBufferRef file(bytes,
                               texts.emplace_back(stamps.empty() ? fileNameOf(input.path) : stamps[0].module + ".o"));
    llvm::file_magic kind = llvm::identify_magic(bytes);
    if (kind == llvm::file_magic::elf_relocatable) {
      members.emplace_back(file);
      for (size_t i = 0; i < input.shards.size(); ++i) {
        const std::string& shard = texts.emplace_back(readOrFail(input.shards[i]));
        members.emplace_back(llvm::MemoryBufferRef(shard, texts.emplace_back(format("{}.{}.o", stamps[0].module, i))));
      }
      continue;
    }
    if (kind != llvm::file_magic::archive)
      fail({}, CannotArchive, input.label, "it is no object or archive; link the program with it");
    llvm::Error error = llvm::Error::success();
    archives.push_back(valueOf(llvm::object::Archive::create(file), input.label));
    for (const llvm::object::Archive::Child& child : archives.back()->children(error))
      members.push_back(valueOf(llvm::NewArchiveMember::getOldMember(child, /*Deterministic=*/true), input.label));
    if (error) fail({}, CannotArchive, input.label, llvm::toString(std::move(error)));
  }
  auto written = llvm::writeArchiveToBuffer(members, llvm::SymtabWritingMode::NormalSymtab,
                                            llvm::object::Archive::K_GNU, /*Deterministic=*/true, /*Thin=*/false);
  return valueOf(std::move(written), "its inputs")->getBuffer().str();
}

} // namespace talus::driver
