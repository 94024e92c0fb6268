#include "driver/Commands.h"
#include "support/Tool.h"

#include <vector>

int main(int count, char** arguments) {
  std::vector<std::string> words(arguments + (count > 0), arguments + count);
  return talus::runTool("talus", [&] { return talus::driver::runCommandLine(words); });
}
