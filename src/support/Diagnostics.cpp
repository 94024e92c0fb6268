#include "support/Diagnostics.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>

namespace talus {
namespace {

constexpr size_t maxKept = 1000;

const char* severityName(Severity severity) {
  switch (severity) {
  case Severity::Error: return "error";
  case Severity::Warning: return "warning";
  case Severity::Note: return "note";
  }
  return "";
}

/// One blank for each character before the column, with tabs kept so that the caret lines up.
std::string caretIndent(std::string_view before) {
  std::string indent;
  for (char byte : before)
    if ((static_cast<unsigned char>(byte) & 0xC0) != 0x80) indent += byte == '\t' ? '\t' : ' ';
  return indent;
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
    droppingNotes = diagnostics.size() >= maxKept || std::ranges::any_of(diagnostics, [&](const Diagnostic& old) {
                      return old.message == diagnostic.message && old.location.str() == diagnostic.location.str();
                    });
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
    size_t end = text.find('\n');
    if (end == std::string_view::npos) return {};
    text.remove_prefix(end + 1);
  }
  return text.substr(0, text.find_first_of("\r\n"));
}

std::string Diagnostics::render() {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) {
    Location at = diagnostic.location;
    std::string_view line = at ? sourceLine(at) : std::string_view();
    std::string indent = caretIndent(line.substr(0, std::max(at.column(), 1U) - 1));
    size_t column = line.empty() ? at.column() : indent.size() + 1;
    text += at ? format("{}:{}:{}", at.file(), at.line(), column) : "talus";
    text += format(": {}: {}\n", severityName(diagnostic.severity), diagnostic.message);
    if (!line.empty()) text += format("{}\n{}^\n", line, indent);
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
