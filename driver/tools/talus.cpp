#include "driver/Commands.h"
#include "support/Tool.h"

#include <vector>

/// For jemalloc. A build is a few short processes, which would spend a tenth of their time faulting small pages in.
extern "C" const char* const allocatorSettings asm("malloc_conf") = "thp:always";

int main(int count, char** arguments) {
  std::vector<std::string> words(arguments + (count > 0), arguments + count);
  return talus::runTool("talus", [&] { return talus::driver::runCommandLine(words); });
}
