// Diagnostics. The job runs the driver as `talus check` does, on the editor's text, and reads what that prints. So the
// editor shows just what the command would, whether it comes from this process, from an import's or from the cache.
#include "driver/Build.h"
#include "driver/Failure.h"
#include "driver/lsp/Features.h"
#include "passes/ExplanationLength.h"
#include "support/Tool.h"

#include <llvm/ADT/StringExtras.h>

#include <sys/mman.h>
#include <unistd.h>

namespace talus::lsp {
namespace {

/// The protocol's numbers.
enum class Level : uint8_t { Error = 1, Warning = 2, Hint = 4 };

struct Message {
  Level level;
  std::string text;
  /// Empty if it has no place.
  std::string path;
  size_t line = 0, column = 0;
  std::vector<Message> notes;
};

/// Reads `PATH:LINE:COLUMN: error: TEXT`, or the same with `talus` for the place.
std::optional<Message> parseMessage(llvm::StringRef line) {
  constexpr std::pair<llvm::StringRef, Level> markers[] = {{": error: ", Level::Error},
                                                           {": internal error: ", Level::Error},
                                                           {": warning: ", Level::Warning},
                                                           {": note: ", Level::Hint}};
  auto [marker, level] =
      *std::ranges::min_element(markers, {}, [&](const auto& each) { return line.find(each.first); });
  if (!line.contains(marker)) return std::nullopt;
  auto [place, text] = line.split(marker);
  Message message{level, (marker.contains("internal") ? "internal error: " : "") + text.str()};
  if (place == "talus") return message;
  auto [fileAndLine, column] = place.rsplit(':');
  auto [file, number] = fileAndLine.rsplit(':');
  if (number.getAsInteger(10, message.line) || column.getAsInteger(10, message.column)) return std::nullopt;
  message.path = file;
  return message;
}

std::vector<Message> parseMessages(llvm::StringRef output) {
  llvm::SmallVector<llvm::StringRef> lines;
  output.split(lines, '\n');
  std::vector<Message> messages;
  for (size_t i = 0; i < lines.size(); ++i) {
    std::optional<Message> message = parseMessage(lines[i]);
    if (!message) continue;
    (message->level == Level::Hint && !messages.empty() ? messages.back().notes : messages).push_back(*message);
    // The quoted source may look like a message.
    if (i + 2 < lines.size() && lines[i + 2].ltrim(" \t") == "^") i += 2;
  }
  return messages;
}

class Converter {
public:
  Converter(Workspace& workspace, const std::string& path, const driver::ImportGraph& graph)
      : workspace(workspace), path(path), graph(graph) {}

  void add(Message message) {
    if (message.path != path && !message.path.empty() && !bringHere(message)) return;
    json::Array related;
    for (const Message& note : message.notes) {
      if (!workspace.exists(note.path)) {
        message.text += "\n" + note.text;
        continue;
      }
      related.push_back(relatedTo(note));
      // Not every editor shows related information, so a note also gets a mark of its own.
      if (note.path == path && (note.line != message.line || note.column != message.column))
        hints.push_back(diagnosticOf(note, json::Array{relatedTo(message)}));
    }
    diagnostics.push_back(diagnosticOf(message, std::move(related)));
  }

  json::Array finish() {
    for (json::Value& hint : hints) diagnostics.push_back(std::move(hint));
    return std::move(diagnostics);
  }

private:
  /// Moves a message about another file to its first note in this one, or else an error to the import that leads there.
  bool bringHere(Message& message) {
    Message original{Level::Hint, message.text, message.path, message.line, message.column};
    auto local = std::ranges::find(message.notes, path, &Message::path);
    if (local == message.notes.end() && message.level != Level::Error) return false;
    std::tie(message.line, message.column) =
        local != message.notes.end() ? std::pair(local->line, local->column) : importOf(message.path);
    message.path = path;
    message.text = format("{}:{}: {}", fileNameOf(original.path), original.line, original.text);
    message.notes.insert(message.notes.begin(), std::move(original));
    return true;
  }

  std::pair<size_t, size_t> importOf(std::string file) {
    for (auto unit = std::ranges::find(graph, file, &driver::Unit::path); unit != graph.end() && unit->importedAt;
         unit = std::ranges::find(unit + 1, graph.end(), unit->importedAt.file(), &driver::Unit::path))
      file = unit->path;
    for (const frontend::Import& import : frontend::scanImports({path, workspace.textOf(path).bytes()}))
      if (import.name == stemOf(file)) return {import.location.line(), import.location.column()};
    return {1, 1};
  }

  /// The token at which the message points, or a whole string. Between tokens, the range is empty.
  json::Value rangeAt(const Message& message) {
    const std::string& file = message.path.empty() ? path : message.path;
    const Text& text = workspace.textOf(file);
    auto [entry, isNew] = tokensByFile.try_emplace(file);
    Diagnostics ignored;
    if (isNew) entry->second = syntax::tokenize(file, text.bytes(), ignored);
    const std::vector<syntax::Token>& tokens = entry->second;
    size_t start = text.offsetOfCharacter(message.line, message.column);
    auto token = std::ranges::upper_bound(tokens, start, {}, &syntax::Token::end);
    if (token == tokens.end() || token->start > start) return rangeOf(text, {start, start});
    for (int open = token->kind == syntax::TokenKind::OpenQuote; open > 0 && token + 1 != tokens.end();) {
      ++token;
      open += (token->kind == syntax::TokenKind::OpenQuote) - (token->kind == syntax::TokenKind::CloseQuote);
    }
    return rangeOf(text, {start, token->end});
  }

  json::Value relatedTo(const Message& message) {
    json::Object location{{"uri", toJson(workspace.uriOf(message.path.empty() ? path : message.path))},
                          {"range", rangeAt(message)}};
    return json::Object{{"location", std::move(location)}, {"message", toJson(message.text)}};
  }

  json::Value diagnosticOf(const Message& message, json::Array related) {
    return json::Object{{"range", rangeAt(message)},
                        {"severity", static_cast<int>(message.level)},
                        {"source", "talus"},
                        {"message", toJson(message.text)},
                        {"relatedInformation", std::move(related)}};
  }

  Workspace& workspace;
  const std::string& path;
  const driver::ImportGraph& graph;
  json::Array diagnostics, hints;
  std::map<std::string, std::vector<syntax::Token>> tokensByFile;
};

/// Gives false if the step failed. It has then printed why.
bool attempt(FunctionRef<void()> step) {
  return reportingFaults([&] {
           try {
             step();
             return 0;
           } catch (const driver::Failure&) {
             return 1;
           }
         }) == 0;
}

} // namespace

std::string checkAndExplain(Workspace& workspace, const std::string& path, Publish publish) {
  Descriptor capture(memfd_create("messages", 0));
  if (!capture || dup2(capture.get(), STDERR_FILENO) < 0)
    internalError("cannot capture messages: " + lastSystemError());
  auto printed = [&] {
    lseek(capture.get(), 0, SEEK_SET);
    return readAll(capture.get()).value_or("");
  };
  driver::ImportGraph graph;
  driver::Options options;
  std::optional<driver::Cache> cache;
  // Never deleted: the process ends with the job, and that is faster than running the destructors.
  driver::Compilation* compilation = nullptr;
  bool succeeded = libraryModuleOf(path).empty() && attempt([&] {
                     Diagnostics diagnostics;
                     options = workspace.optionsFor(path, diagnostics);
                     driver::flushOrFail(diagnostics);
                     graph = driver::findImports(options, workspace.unsavedFiles());
                     std::span<const driver::Unit> others(graph.data(), graph.size() - 1);
                     if (!std::ranges::all_of(others, &driver::Unit::isPrebuilt)) cache.emplace(options.cacheFolder);
                     auto imports = moduleFilesOf(
                         buildModules(others, driver::Product::Nothing, options, cache ? &*cache : nullptr));
                     options.explain = explainsEveryLoop = true;
                     compilation = new driver::Compilation(options, std::move(imports));
                     compilation->generateTil(graph.back());
                     compilation->differentiate();
                   });

  Converter converter(workspace, path, graph);
  for (Message& message : parseMessages(printed())) converter.add(std::move(message));
  std::vector<std::string> dependencies;
  for (const driver::Unit& unit : graph) dependencies.push_back(unit.path);
  publish(converter.finish(), dependencies);

  attempt([&] {
    if (cache) cache->trim();
    if (succeeded) compilation->optimize();
  });
  return succeeded ? printed() : "";
}

} // namespace talus::lsp
