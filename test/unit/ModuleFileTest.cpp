#include "ir/text/Parser.h"
#include "ir/text/Printer.h"
#include "ir/verify/Verifier.h"
#include "serialization/Envelope.h"
#include "serialization/ModuleFiles.h"
#include "support/Files.h"

#include <gtest/gtest.h>

namespace talus {
namespace {

constexpr std::string_view library = R"(module Lib
interface "open" "public func open(_ x: Double) -> Double"
interface "each" "public func each<T>(_ x: T) -> T"
interface "open" "public func open(_ x: Float) -> Float"
struct $Lib.Pair<1> { first: T0, rest: [$Lib.Pair<T0>] }
global "Lib.scale" : Double [public]
conformance "Lib.Pair" "Sized.size" @Lib.helper
differentiability_witness [public] [serialized] [wrt 0] [results 0] @Lib.open { jvp: @Lib.hidden, vjp: @Lib.hidden }
differentiability_witness [public] [wrt 0] [results 0] [order 2] @Lib.open { jvp: @Lib.hidden, vjp: @Lib.hidden }

func @Lib.open(%x: Double) -> Double [public] [differentiable wrt 0] loc "Lib.talus":10:6 {
  %0 = negate %x : Double loc 11:5
  return %0
}
func @Lib.hidden() -> ()
func @Lib.helper() -> () loc "Lib.talus":10:9 {
  return
}
func @Lib.each<1>(%x: T0) -> T0 [public] [travels] loc "Lib.talus":2:6 {
  %0 = function_ref @Lib.helper : thin () -> () loc 3:5
  apply %0
  return %x
}
)";

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result(text);
  for (size_t at = 0; (at = result.find(from, at)) != std::string::npos; at += to.size())
    result.replace(at, from.size(), to);
  EXPECT_NE(result, text);
  return result;
}

class ModuleFileTest : public testing::Test {
protected:
  std::string compiled(std::string_view text, const std::vector<ImportRecord>& against = {}) {
    std::unique_ptr<Module> module = parseModule(text, "Lib.til", diagnostics);
    EXPECT_TRUE(module && verifyModule(*module, diagnostics)) << diagnostics.render();
    return CompiledModuleWriter(*module).finish(module->witnesses, against);
  }

  std::unique_ptr<ModuleFile> open(std::string bytes) {
    return ModuleFile::fromBytes(std::move(bytes), "Lib.talusmodule", diagnostics);
  }

  /// Writes into a folder of this test's own, and gives that folder.
  static std::string save(const std::string& name, std::string_view bytes) {
    std::string folder = testing::TempDir() + testing::UnitTest::GetInstance()->current_test_info()->name();
    EXPECT_TRUE(makeFolders(folder) && writeFile(joinPath(folder, name + ".talusmodule"), bytes));
    return folder;
  }

  void expectRefused(std::string bytes, std::string_view cause) {
    diagnostics = {};
    ASSERT_EQ(open(std::move(bytes)), nullptr);
    expectError("'Lib.talusmodule'");
    expectError(cause);
  }

  void expectError(std::string_view part) {
    EXPECT_NE(diagnostics.render().find(part), std::string::npos) << diagnostics.render();
  }

  Diagnostics diagnostics;
};

TEST_F(ModuleFileTest, ReadsOneDeclarationAtATime) {
  auto file = open(compiled(library));
  EXPECT_EQ(file->interfaceNames(), (std::vector<std::string>{"each", "open"}));
  ASSERT_EQ(file->interface("open").size(), 2U);
  EXPECT_TRUE(file->interface("open")[1].ends_with("Float"));
  EXPECT_EQ(file->global("Lib.scale")->type, Type::f64());
  EXPECT_EQ(file->conformance("Lib.Pair", "Sized.size")->function, file->function("Lib.helper"));
  EXPECT_EQ(file->conformance("Lib.Pair", "Other"), nullptr);

  Function& each = *file->function("Lib.each");
  EXPECT_TRUE(each.isDeclaration() && file->loadedBodies().empty());
  ASSERT_TRUE(file->loadBody(each));
  EXPECT_EQ(each.entry().insts[0]->namedFunction(), file->function("Lib.helper"));
  EXPECT_EQ(each.entry().insts[0]->location.str(), "Lib.talus:3:5");
  EXPECT_EQ(file->loadedBodies(), std::vector<std::string>{"Lib.each"});
}

TEST_F(ModuleFileTest, KeepsWhatDoesNotTravelToItself) {
  auto file = open(compiled(library));
  EXPECT_EQ(file->function("Lib.hidden"), nullptr);
  EXPECT_FALSE(file->loadBody(*file->function("Lib.open")));
  std::vector<Witness> witnesses = file->witnesses("Lib.open");
  ASSERT_EQ(witnesses.size(), 2U);
  EXPECT_FALSE(witnesses[0].isDefinition);
  EXPECT_TRUE(file->loadDefinition(witnesses[0]));
  EXPECT_EQ(witnesses[0].vjp, "Lib.hidden");
  EXPECT_FALSE(file->loadDefinition(witnesses[1]));
  EXPECT_EQ(file->loadedWitnessCount(), 1U);
}

TEST_F(ModuleFileTest, IgnoresEditsToWhatDoesNotTravel) {
  EXPECT_EQ(compiled(library), compiled(replaced(library, "negate", "math [sin]")));
  EXPECT_EQ(compiled(library), compiled(replaced(library, ":10:", ":20:")));
  EXPECT_EQ(compiled(library), compiled(std::string(library) + "func @Other.f() -> () [public] [home Other]\n"));
}

TEST_F(ModuleFileTest, HashesTheInterfaceApartFromBodies) {
  auto file = open(compiled(library));
  auto newBody = open(compiled(replaced(library, "apply %0", "")));
  auto moved = open(compiled(replaced(library, ":2:6", ":4:6")));
  auto newHeader = open(compiled(replaced(library, "[differentiable wrt 0]", "")));
  EXPECT_EQ(file->interfaceHash(), newBody->interfaceHash());
  EXPECT_EQ(file->interfaceHash(), moved->interfaceHash());
  EXPECT_NE(file->bodyHash("Lib.each"), newBody->bodyHash("Lib.each"));
  EXPECT_NE(file->interfaceHash(), newHeader->interfaceHash());
  EXPECT_EQ(file->bodyHash("Lib.each"), newHeader->bodyHash("Lib.each"));
}

TEST_F(ModuleFileTest, RefusesAFileCutAtAnyLength) {
  std::string bytes = compiled(library);
  for (size_t size = 0; size < bytes.size(); ++size) expectRefused(bytes.substr(0, size), "cut short");
}

TEST_F(ModuleFileTest, RefusesAFileWithAnyByteChanged) {
  std::string bytes = compiled(library);
  for (size_t at = 0; at < bytes.size(); ++at) {
    std::string damaged = bytes;
    damaged[at] = static_cast<char>(damaged[at] ^ (1U << at % 8));
    expectRefused(damaged, "compile the module again");
  }
}

TEST_F(ModuleFileTest, NamesANewerFormat) {
  std::string bytes = compiled(library);
  ++bytes[serialization::magic.size()];
  expectRefused(bytes, "newer format");
}

TEST_F(ModuleFileTest, SurvivesDamageUnderARightChecksum) {
  std::string bytes = compiled(library);
  std::string payload(serialization::unseal(bytes, "", diagnostics, {})->bytes);
  size_t refusals = 0;
  for (size_t at = 0; at < payload.size(); ++at) {
    std::string damaged = payload;
    damaged[at] = static_cast<char>(damaged[at] ^ (1U << at % 7));
    diagnostics = {};
    auto file = open(serialization::seal(damaged));
    std::unique_ptr<Module> module = file ? file->readWhole() : nullptr;
    bool isAccepted = module && verifyModule(*module, diagnostics) && !printModule(*module).empty();
    ASSERT_NE(isAccepted, diagnostics.hasErrors());
    refusals += !isAccepted;
  }
  EXPECT_GT(refusals, 0U);
}

TEST_F(ModuleFileTest, VerifiesABodyWhenItIsLoaded) {
  auto module = parseModule(replaced(library, "apply %0", "apply %0, %x"), "Lib.til", diagnostics);
  auto file = open(CompiledModuleWriter(*module).finish({}, {}));
  Function& each = *file->function("Lib.each");
  EXPECT_FALSE(diagnostics.hasErrors());
  EXPECT_FALSE(file->loadBody(each));
  EXPECT_TRUE(each.isDeclaration());
  expectError("'Lib.talusmodule'");
  expectError("invalid 'apply' in 'Lib.each': the number of operands is 2, but must be 1");
}

TEST_F(ModuleFileTest, FindsImportsAndRefusesStaleOnes) {
  std::string folder = save("Lib", compiled(library));
  ModuleFiles first({"absent", folder}, diagnostics);
  ASSERT_NE(first.find("Lib"), nullptr);
  save("App", compiled("module App\nimport Lib\n", first.records()));

  ModuleFiles second({folder}, diagnostics);
  ASSERT_NE(second.find("App"), nullptr);
  EXPECT_EQ(second.all().front()->name(), "Lib");
  EXPECT_EQ(second.find("Unknown"), nullptr);
  EXPECT_FALSE(diagnostics.hasErrors());

  save("Lib", compiled(replaced(library, "x: Float", "y: Float")));
  EXPECT_EQ(ModuleFiles({folder}, diagnostics).find("App"), nullptr);
  expectError("App.talusmodule' is stale");
}

TEST_F(ModuleFileTest, NamesWhatIsMissingOrRenamed) {
  std::string folder = save("Lone", compiled("module Lone\nimport Gone\n"));
  EXPECT_EQ(ModuleFiles({folder}, diagnostics).find("Lone"), nullptr);
  expectError("imports 'Gone'");
  EXPECT_EQ(ModuleFiles({save("Copy", compiled(library))}, diagnostics).find("Copy"), nullptr);
  expectError("holds the module 'Lib', not 'Copy'");
  EXPECT_EQ(ModuleFile::open(folder, diagnostics), nullptr);
  expectError("cannot read the module file");
}

TEST(Verifier, QuotesAnInstructionThatHasNoText) {
  Diagnostics diagnostics;
  auto module = parseModule("func @f(%x: Int) -> () {\n  return %x loc \"F.talus\":4:2\n}", "F.til", diagnostics);
  EXPECT_FALSE(verifyModule(*module, diagnostics));
  ASSERT_EQ(diagnostics.all().size(), 2U);
  EXPECT_EQ(diagnostics.all()[0].location.str(), "F.talus:4:2");
  EXPECT_EQ(diagnostics.all()[1].message, "the instruction is: return %x");
}

} // namespace
} // namespace talus
