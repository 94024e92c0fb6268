#include "driver/Options.h"

#include "driver/Failure.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>

namespace talus::driver {
namespace {

TALUS_DIAGNOSTIC(WrongUsage, "{}");
TALUS_DIAGNOSTIC(UsageHint, "'talus {}--help' lists the {}");

struct CommandInfo {
  Command command;
  /// Stands for the command in `Flag::commands`.
  char letter;
  std::string_view name;
  std::string_view operands;
  std::string_view summary;
};

constexpr CommandInfo commands[] = {
    {Command::Run, 'r', "run", "Main.talus [-- ARGS...]", "build a program with its imports, and run it"},
    {Command::Build, 'b', "build", "Main.talus [-o app]",
     "build an executable, or with --shared or --static a C library"},
    {Command::Compile, 'c', "compile", "Lib.talus [-o DIR]", "compile one module to Lib.talusmodule and Lib.o"},
    {Command::Link, 'l', "link", "FILES... -o app", "link objects and libraries"},
    {Command::Complete, 'p', "complete", "LAZY.so -o lib.so", "compile the derivatives that '--lazy' left out"},
    {Command::Check, 'k', "check", "FILE", "report diagnostics only, those of differentiation included"},
    {Command::Test, 't', "test", "[PATHS...]", "run the functions marked @Test, in files or folders (default: .)"},
    {Command::Format, 'f', "format", "PATHS...", "lay out files, folders or standard input (-) in the one style"},
    {Command::Lsp, 's', "lsp", "", "serve an editor, by the Language Server Protocol on standard input and output"},
    {Command::Clean, 'x', "clean", "", "empty the cache"},
};

constexpr std::pair<std::string_view, Emit> emitKinds[] = {
    {"raw-til", Emit::RawTil}, {"til", Emit::Til}, {"interface", Emit::Interface}, {"llvm", Emit::Llvm},
    {"asm", Emit::Assembly},   {"dot", Emit::Dot}, {"raw-dot", Emit::RawDot},
};

/// A usage error. `parseCommandLine` catches it, and adds a hint that names the command's help.
struct Misuse {
  std::string message;
};

using Word = const std::string&;

template <bool Options::* field, bool value = true> void turn(Options& options, Word /*none*/) {
  options.*field = value;
}
template <std::string Options::* field> void assign(Options& options, Word word) { options.*field = word; }
template <std::vector<std::string> Options::* field> void append(Options& options, Word word) {
  (options.*field).push_back(word);
}

void setJobs(Options& options, Word word) {
  auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), options.jobs);
  if (error != std::errc() || end != word.data() + word.size() || options.jobs == 0)
    throw Misuse{format("'-j' needs a whole number of at least 1, not '{}'", word)};
}

void setEntry(Options& options, Word word) {
  auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), options.entry.emplace());
  if (error != std::errc() || end != word.data() + word.size())
    throw Misuse{format("'--entry' needs a whole number, not '{}'", word)};
}

void setEmit(Options& options, Word word) {
  std::string known;
  for (auto [name, kind] : emitKinds) {
    if (name == word) {
      options.emit = kind;
      return;
    }
    known += format(known.empty() ? "{}" : ", {}", name);
  }
  throw Misuse{format("cannot emit '{}'; the kinds are {}", word, known)};
}

struct Flag {
  std::string_view name;
  /// What the help calls its value. Empty if it takes none.
  std::string_view value;
  /// The `letter` of each command that takes it.
  std::string_view commands;
  void (*apply)(Options&, Word);
  std::string_view summary;
};

// Flags that change nothing for a command are still accepted by it, so that one set of flags serves a whole Makefile.
constexpr Flag flags[] = {
    {"-o", "PATH", "bclp", assign<&Options::output>, "where to write"},
    {"-O", "", "rtbclk", turn<&Options::optimize>, "optimize (the default)"},
    {"-O0", "", "rtbclk", turn<&Options::optimize, false>, "differentiate, but do not optimize"},
    {"-I", "DIR", "rtbclks", append<&Options::importFolders>, "seek imports here, after the importing file's folder"},
    {"-l", "NAME", "rtbclk", append<&Options::libraries>, "link the C or Talus library libNAME"},
    {"-L", "DIR", "rtbclk", append<&Options::libraryFolders>, "seek libraries here"},
    {"-j", "N", "rtbclpk", setJobs, "compile N modules at a time (default: all cores)"},
    {"-g", "", "rtbclk", turn<&Options::debugInfo>, "add debug information"},
    {"--cpu", "NAME", "rtbclk", assign<&Options::cpu>, "the target processor (default: this one)"},
    {"--shared", "", "bcl", turn<&Options::shared>, "make a shared library with a C interface"},
    {"--static", "", "bcl", turn<&Options::isStatic>, "make a static library with a C interface"},
    {"--lazy", "", "b", turn<&Options::lazy>, "with --shared: serve only Python, and leave the derivatives for later"},
    {"--entry", "N", "p", setEntry, "compile only this entry, into a library that extends the lazy one"},
    {"--version-script", "FILE", "b", assign<&Options::versionScript>,
     "with --static: leave the runtime out, and write the exports of a shared library"},
    {"--project", "DIR", "rtbclk", assign<&Options::projectFolder>,
     "seek talus.toml from here, not from the file's folder"},
    {"--filter", "TEXT", "t", assign<&Options::testFilter>, "run only the tests whose names hold TEXT"},
    {"--check", "", "f", turn<&Options::checkOnly>, "change nothing, and fail if a file is not formatted"},
    {"--emit", "KIND", "c", setEmit, "print raw-til, til, interface, llvm, asm, dot or raw-dot"},
    {"--function", "NAME", "c", assign<&Options::function>, "show only the functions whose symbols hold NAME"},
    {"--depfile", "FILE", "bc", assign<&Options::depfile>, "write Make dependencies"},
    {"--restat", "", "c", turn<&Options::restat>, "leave the module file alone if its bytes would not change"},
    {"--resilient", "", "rtbclk", turn<&Options::resilient>, "let derivatives change under compiled clients"},
    {"--interpret", "", "rt", turn<&Options::interpret>, "run on the TIL interpreter"},
    {"--oracle", "", "rt", turn<&Options::oracle>, "interpret on dual numbers, with no differentiation pass"},
    {"--count-work", "", "rt", turn<&Options::countWork>, "interpret, with now() giving the work done, not the time"},
    {"--explain", "", "rtbck", turn<&Options::explain>, "say what each derivative stores and recomputes"},
    {"--trap-nan", "", "rtbclk", turn<&Options::trapNan>, "stop at the first operation that makes a NaN"},
    {"--trap-kinks", "", "rtbclk", turn<&Options::trapKinks>, "stop where only a convention decides a derivative"},
    {"--cache-dir", "DIR", "rtbclpksx", assign<&Options::cacheFolder>,
     "the cache (default: TALUS_CACHE_DIR, or ~/.cache/talus)"},
    {"--verbose", "", "rtbclpkx", turn<&Options::verbose>, "say of each module whether it was compiled or cached"},
    {"--stats", "", "rtbck", turn<&Options::stats>, "count the bodies and witnesses that each module loads"},
    {"--time-passes", "", "rtbck", turn<&Options::timePasses>, "time each step of the build"},
    {"--verify", "", "rtbck", turn<&Options::verify>, "verify the TIL after each pass (as TALUS_VERIFY=1 does)"},
    {"--stdio", "", "s", [](Options&, Word) {}, "change nothing; some editors pass it"},
    {"--stdlib", "NAME", "c", assign<&Options::libraryModule>, "compile the files of a module of the standard library"},
};

bool accepts(const CommandInfo& command, const Flag& flag) {
  return flag.commands.find(command.letter) != std::string_view::npos;
}

std::string helpRow(std::string left, std::string_view right) {
  left.resize(std::max<size_t>(left.size() + 1, 18), ' ');
  return format("  {}{}\n", left, right);
}

std::string generalHelp() {
  std::string text = "Talus compiles differentiable programs to native code.\n\n"
                     "usage: talus COMMAND [FLAGS] FILES\n\ncommands:\n";
  for (const CommandInfo& command : commands) text += helpRow(std::string(command.name), command.summary);
  return text + "\n'talus COMMAND --help' lists the flags of a command, and 'talus --version' prints the version.\n";
}

std::string commandHelp(const CommandInfo& command) {
  std::string text =
      format("usage: talus {} [FLAGS] {}\n  {}\n\nflags:\n", command.name, command.operands, command.summary);
  for (const Flag& flag : flags)
    if (accepts(command, flag)) text += helpRow(format("{} {}", flag.name, flag.value), flag.summary);
  return text + helpRow("--help", "print this");
}

std::string version() { return format("talus {}\n", TALUS_VERSION); }

const CommandInfo& findCommand(Word word) {
  const auto* found = std::ranges::find(commands, word, &CommandInfo::name);
  if (found != std::end(commands)) return *found;
  if (word.ends_with(".talus") || word.ends_with(".til"))
    throw Misuse{format("a command must come first, as in 'talus run {}'", word)};
  throw Misuse{format("unknown command '{}'", word)};
}

/// A value may follow in the next word, or be joined: `-IDIR`, `--cpu=NAME`. Gives the number of words used.
size_t readFlag(const CommandInfo& command, std::span<const std::string> words, Options& options) {
  Word word = words.front();
  for (const Flag& flag : flags) {
    std::string prefix = format(flag.name.starts_with("--") ? "{}=" : "{}", flag.name);
    bool isJoined = !flag.value.empty() && word != flag.name && word.starts_with(prefix);
    if (word != flag.name && !isJoined) continue;
    if (!accepts(command, flag)) throw Misuse{format("'talus {}' does not take '{}'", command.name, flag.name)};
    size_t used = isJoined || flag.value.empty() ? 1 : 2;
    std::string value = isJoined ? word.substr(prefix.size()) : used == 2 && words.size() > 1 ? words[1] : "";
    if (value.empty() && !flag.value.empty()) throw Misuse{format("'{}' needs a {}", flag.name, flag.value)};
    flag.apply(options, value);
    return used;
  }
  throw Misuse{format("unknown flag '{}'", word)};
}

void checkOperands(const CommandInfo& command, const Options& options) {
  size_t count = options.inputs.size();
  if (options.command == Command::Clean || options.command == Command::Lsp) {
    if (count != 0) throw Misuse{format("'talus {}' takes no files", command.name)};
    return;
  }
  if (options.command == Command::Test) return;
  if (count == 0) throw Misuse{format("no input file; the form is 'talus {} {}'", command.name, command.operands)};
  if (options.command == Command::Format) return;
  bool namesFile = options.output.ends_with(".o") || options.output.ends_with(".talusmodule");
  if (options.command == Command::Compile && options.emit == Emit::Files && namesFile)
    throw Misuse{format("'-o' must name the folder for the module file and the object, not '{}'", options.output)};
  bool showsTil = options.emit == Emit::RawTil || options.emit == Emit::Til || options.emit == Emit::RawDot ||
                  options.emit == Emit::Dot;
  if (!options.function.empty() && !showsTil)
    throw Misuse{"'--function' needs '--emit' with til, raw-til, dot or raw-dot"};
  if (!options.versionScript.empty() && !options.isStatic) throw Misuse{"'--version-script' needs '--static'"};
  if (options.lazy && (!options.shared || options.isStatic)) throw Misuse{"'--lazy' needs '--shared'"};
  if ((options.command == Command::Link || options.command == Command::Complete) && options.output.empty())
    throw Misuse{format("'talus {}' needs '-o' and the file to write", command.name)};
  bool takesSeveral = options.command == Command::Link || (options.command == Command::Build && options.shared);
  if (count > 1 && options.libraryModule.empty() && !takesSeveral) {
    throw Misuse{format("'talus {}' takes one file, and finds its imports by itself; '{}' is one too many{}",
                        command.name, options.inputs[1],
                        options.command == Command::Run ? " (the program's arguments follow '--')" : "")};
  }
}

void readWords(const CommandInfo& command, std::span<const std::string> words, Options& options) {
  options.command = command.command;
  while (!words.empty()) {
    Word word = words.front();
    if (word == "--help" || word == "-h" || word == "--version") {
      options.reply = word == "--version" ? version() : commandHelp(command);
      return;
    }
    if (word == "--") {
      auto& rest = options.command == Command::Run ? options.programArguments : options.inputs;
      rest.insert(rest.end(), words.begin() + 1, words.end());
      break;
    }
    bool isFlag = word.starts_with('-') && !(word == "-" && options.command == Command::Format);
    if (!isFlag) options.inputs.push_back(word);
    words = words.subspan(isFlag ? readFlag(command, words, options) : 1);
  }
  if (options.shared && options.isStatic) throw Misuse{"a library is '--shared' or '--static'; give only one of them"};
  options.shared |= options.isStatic;
  checkOperands(command, options);
}

} // namespace

Options parseCommandLine(std::span<const std::string> words) {
  Options options;
  const char* verify = std::getenv("TALUS_VERIFY");
  options.verify = verify && std::string_view(verify) == "1";
  const CommandInfo* command = nullptr;
  try {
    if (words.empty()) throw Misuse{"no command"};
    if (words[0] == "--version") {
      options.reply = version();
    } else if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
      options.reply = words.size() > 1 ? commandHelp(findCommand(words[1])) : generalHelp();
    } else {
      command = &findCommand(words[0]);
      readWords(*command, words.subspan(1), options);
    }
  } catch (const Misuse& misuse) {
    Diagnostics diagnostics;
    diagnostics.error({}, WrongUsage, misuse.message);
    diagnostics.note({}, UsageHint, command ? format("{} ", command->name) : "", command ? "flags" : "commands");
    diagnostics.flush();
    throw Failure{UsageError};
  }
  return options;
}

} // namespace talus::driver
