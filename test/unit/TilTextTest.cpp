#include "ir/text/Dot.h"
#include "ir/text/Lexer.h"
#include "ir/text/Parser.h"
#include "ir/text/Printer.h"
#include "ir/verify/Verifier.h"
#include "serialization/ModuleFile.h"
#include "support/Files.h"

#include <gtest/gtest.h>

#include <random>

namespace talus {
namespace {

/// The sample with a few tokens dropped, or replaced by others of their kind.
std::string mutated(const std::vector<text::Token>& original, std::mt19937& random) {
  std::vector<text::Token> tokens = original;
  for (size_t edits = 1 + random() % 2; edits > 0; --edits) {
    text::Token& victim = tokens[random() % tokens.size()];
    const text::Token* donor = nullptr;
    do donor = &original[random() % original.size()];
    while (donor->kind != victim.kind);
    victim.spelling = random() % 8 == 0 ? "" : donor->spelling;
  }
  std::string result;
  for (const text::Token& token : tokens) result.append(token.spelling).append(token.spelling == "." ? "" : " ");
  return result;
}

void expectLossless(const Module& module) {
  Diagnostics diagnostics;
  std::string printed = printModule(module);
  std::unique_ptr<Module> reparsed = parseModule(printed, "again.til", diagnostics);
  ASSERT_TRUE(reparsed) << diagnostics.render() << printed;
  EXPECT_EQ(printModule(*reparsed), printed);
  std::unique_ptr<ModuleFile> file = ModuleFile::fromBytes(writeWholeModule(module), "file", diagnostics);
  ASSERT_TRUE(file) << diagnostics.render();
  EXPECT_EQ(printModule(*file->readWhole()), printed);
  EXPECT_TRUE(printDot(module).starts_with("digraph"));
}

TEST(TilText, MutatedTextIsRefusedAtAPlaceOrReadsBackTheSame) {
  std::optional<std::string> sample = readFile(TALUS_TEST_FOLDER "/til/round-trip.til");
  ASSERT_TRUE(sample);
  Diagnostics lexing;
  std::vector<text::Token> tokens = text::tokenize(*sample, "sample.til", lexing);
  std::mt19937 random(1);
  size_t accepted = 0;
  for (int trial = 0; trial < 600; ++trial) {
    Diagnostics diagnostics;
    TextPositions positions;
    std::unique_ptr<Module> module = parseModule(mutated(tokens, random), "mutant.til", diagnostics, &positions);
    if (module && verifyModule(*module, diagnostics, &positions)) {
      ++accepted;
      ASSERT_NO_FATAL_FAILURE(expectLossless(*module));
    } else {
      ASSERT_EQ(diagnostics.all().at(0).location.file(), "mutant.til");
    }
  }
  EXPECT_GT(accepted, 30U);
}

} // namespace
} // namespace talus
