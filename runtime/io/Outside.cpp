// Standard output and the command line.
#include "runtime/Host.h"
#include "runtime/Runtime.h"

#include <cerrno>
#include <cstdio>
#include <string>

namespace talus::runtime {

extern "C" {

/// One write, so that the lines of different threads do not mix.
void talus_print(const String* text) {
  if (isMuted() || text->count == 0) return;
  if (Printer printer = hostPrinter()) {
    if (!printer(text->data, text->count)) stop("cannot print: the host's output refused the text");
    return;
  }
  if (std::fwrite(text->data, text->count, 1, stdout) != 1) stop(std::string("cannot print: ") + std::strerror(errno));
}

void talus_arguments(Array<String>* arguments) {
  const Array<char*> words = commandLine();
  *arguments = makeArray<String>(words.count);
  for (int64_t i = 0; i < words.count; ++i) (*arguments)[i] = makeString(words[i]);
}

void talus_thread_count(int64_t* count) { *count = threadCount(); }
}

} // namespace talus::runtime
