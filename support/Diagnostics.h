#pragma once

#include "support/Format.h"
#include "support/Location.h"

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace talus {

struct DiagnosticKind {
  std::string_view name;
  std::string_view pattern;
};

/// Declares a message, beside the code that reports it. A test fails if no test provokes it.
#define TALUS_DIAGNOSTIC(Name, Pattern)                                                                                \
  static constexpr ::talus::DiagnosticKind Name { #Name, Pattern }

enum class Severity : uint8_t { Error, Warning, Note };

struct Diagnostic {
  Severity severity;
  Location location;
  std::string_view kind;
  std::string message;
};

/// Collects errors, warnings and the notes that follow them.
class Diagnostics {
public:
  template <class... Arguments> void error(Location at, const DiagnosticKind& kind, const Arguments&... arguments) {
    add({Severity::Error, at, kind.name, format(kind.pattern, arguments...)});
  }
  template <class... Arguments> void warning(Location at, const DiagnosticKind& kind, const Arguments&... arguments) {
    add({Severity::Warning, at, kind.name, format(kind.pattern, arguments...)});
  }
  template <class... Arguments> void note(Location at, const DiagnosticKind& kind, const Arguments&... arguments) {
    add({Severity::Note, at, kind.name, format(kind.pattern, arguments...)});
  }

  /// Drops an error or warning that was reported already, and its notes.
  void add(Diagnostic diagnostic);

  bool hasErrors() const { return errors != 0; }
  unsigned errorCount() const { return errors; }
  const std::vector<Diagnostic>& all() const { return diagnostics; }

  /// Supplies the text to quote for `file`. Other files are read from disk.
  void addSource(std::string_view file, std::string text);

  /// Every diagnostic as `FILE:LINE:COLUMN: error: …`, with its source line and a caret.
  std::string render();
  /// Writes `render()` to standard error, and forgets all but the count of errors.
  void flush();

private:
  std::string_view sourceLine(Location location);

  std::vector<Diagnostic> diagnostics;
  std::map<std::string, std::string, std::less<>> sources;
  unsigned errors = 0;
  bool droppingNotes = false;
};

/// A fault of the compiler itself. The tools catch it, and report it with status 1.
struct InternalError {
  std::string message;
};

[[noreturn]] void internalError(std::string message);

} // namespace talus
