#include "support/Diagnostics.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>

namespace talus {
namespace {

constexpr size_t maxKept = 1000;
/// How many bytes of a source line are quoted on each side of the caret.
constexpr size_t quotedReach = 160;

const char* severityName(Severity severity) {
  switch (severity) {
  case Severity::Error: return "error";
  case Severity::Warning: return "warning";
  case Severity::Note: return "note";
  }
  return "";
}

/// False for the continuation bytes of UTF-8. It needs no decoding, so a line that is not UTF-8 can still be quoted.
bool startsCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80; }

std::string_view firstLine(std::string_view text) {
  return {text.begin(), std::ranges::find_if(text, [](char byte) { return byte == '\n' || byte == '\r'; })};
}

/// One blank for each character before the column, with tabs kept so that the caret lines up.
std::string caretIndent(std::string_view before) {
  std::string indent;
  for (char byte : before)
    if (startsCharacter(byte)) indent += byte == '\t' ? '\t' : ' ';
  return indent;
}

/// The line, cut short if it is long, and under it a caret at the byte `offset`.
std::string quote(std::string_view line, size_t offset) {
  size_t start = offset - std::min(offset, quotedReach), end = std::min(line.size(), offset + quotedReach);
  while (start < offset && !startsCharacter(line[start])) ++start;
  while (end < line.size() && !startsCharacter(line[end])) ++end;
  std::string before = format("{}{}", start == 0 ? "" : "…", line.substr(start, offset - start));
  return format("{}{}{}\n{}^\n", before, line.substr(offset, end - offset), end == line.size() ? "" : "…",
                caretIndent(before));
}

/// The coverage test learns from this file which diagnostics the tests provoked.
void logKind(std::string_view kind) {
  if (const char* path = std::getenv("TALUS_DIAGNOSTIC_LOG"))
    std::ofstream(path, std::ios::app) << std::string(kind) + "\n";
}

} // namespace

void Diagnostics::add(Diagnostic diagnostic) {
  if (diagnostic.severity != Severity::Note) {
    errors += diagnostic.severity == Severity::Error;
    // The first error is kept even past `maxKept`, so that a flood of warnings cannot hide why the build failed.
    bool isFirstError = diagnostic.severity == Severity::Error && errors == 1;
    auto isSame = [&](const Diagnostic& old) {
      return old.message == diagnostic.message && old.location.line() == diagnostic.location.line() &&
             old.location.column() == diagnostic.location.column() && old.location.file() == diagnostic.location.file();
    };
    droppingNotes = diagnostics.size() >= maxKept ? !isFirstError : std::ranges::any_of(diagnostics, isSame);
  }
  if (droppingNotes) return;
  logKind(diagnostic.kind);
  diagnostics.push_back(std::move(diagnostic));
}

void Diagnostics::addSource(std::string_view file, std::string text) { sources[std::string(file)] = std::move(text); }

std::string_view Diagnostics::sourceLine(Location location) {
  auto [entry, isNew] = sources.try_emplace(std::string(location.file()));
  if (isNew) entry->second = (std::ostringstream() << std::ifstream(entry->first).rdbuf()).str();
  std::string_view text = entry->second;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  for (unsigned line = 1; line < location.line(); ++line) {
    text.remove_prefix(firstLine(text).size());
    if (text.empty()) return {};
    text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  }
  return firstLine(text);
}

std::string Diagnostics::render() {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) {
    Location at = diagnostic.location;
    std::string_view line = at ? sourceLine(at) : std::string_view();
    size_t offset = std::min<size_t>(std::max(at.column(), 1U) - 1, line.size());
    size_t column = line.empty() ? at.column() : std::ranges::count_if(line.substr(0, offset), startsCharacter) + 1;
    text += at ? format("{}:{}:{}", at.file(), at.line(), column) : "talus";
    text += format(": {}: {}\n", severityName(diagnostic.severity), diagnostic.message);
    if (!line.empty()) text += quote(line, offset);
  }
  return text;
}

void Diagnostics::flush() {
  std::string text = render();
  std::fwrite(text.data(), 1, text.size(), stderr);
  diagnostics.clear();
}

void internalError(std::string message) { throw InternalError{std::move(message)}; }

} // namespace talus
