#pragma once

#include "ir/Module.h"
#include "support/Diagnostics.h"

#include <optional>

namespace talus::autodiff {

/// Why a derivative cannot be made. It is thrown at the cause, and gathers the calls that led there.
struct Obstacle {
  /// The cause first.
  std::vector<Diagnostic> notes;
  /// Shown after the cause. They lead into a rule, and are not on the way from the operator.
  std::vector<Diagnostic> details;
  /// A hand-written rule serves the other mode only.
  bool isMissingMode = false;
  /// The witness that another module would export if its attribute had a higher `order:`.
  std::optional<Witness> lackingWitness;

  template <class... Arguments> Obstacle(Location at, const DiagnosticKind& kind, const Arguments&... arguments) {
    addNote({Severity::Note, at, kind.name, format(kind.pattern, arguments...)});
  }

  /// Notes a call on the way to the cause. With no name for the `callee`, it adds no note of its own.
  void passThroughCall(Location call, std::string_view callee);
  /// Adds the notes to the error that was just reported at `error`, the outermost call first.
  void explain(Diagnostics& diagnostics, Location error) const;

private:
  void addNote(Diagnostic note);
};

} // namespace talus::autodiff
