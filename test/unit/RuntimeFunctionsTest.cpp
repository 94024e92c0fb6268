#include "ir/RuntimeFunctions.h"
#include "runtime/Abi.h"

#include <gtest/gtest.h>

#include <set>

namespace talus {
namespace {

TEST(RuntimeFunctions, TypesComeFromThePrototype) {
  FunctionHeader split = headerOf(RuntimeFunction::StringSplit);
  EXPECT_EQ(split.name, "talus_string_split");
  EXPECT_EQ(split.parameters, (std::vector<Parameter>{{Type::string()}, {Type::string()}}));
  EXPECT_EQ(split.results, std::vector{Type::array(Type::string())});
  EXPECT_TRUE(split.isPure);

  FunctionHeader replay = headerOf(RuntimeFunction::JournalReplay);
  EXPECT_EQ(replay.parameters, std::vector<Parameter>{{Type::integer()}});
  EXPECT_EQ(replay.results, (std::vector{Type::boolean(), Type::integer()}));
  EXPECT_FALSE(replay.isPure);
}

// A row with no definition fails to link.
TEST(RuntimeFunctions, EachRowHasADefinitionOfItsOwn) {
  std::vector<void*> addresses = {
#define ROUTINE(Name, Result, symbol, ...) reinterpret_cast<void*>(runtime::symbol),
#define FUNCTION(Name, Purity, symbol, ...) reinterpret_cast<void*>(runtime::symbol),
#include "runtime/Functions.def"
  };
  EXPECT_EQ(std::set(addresses.begin(), addresses.end()).size(), addresses.size());
}

} // namespace
} // namespace talus
