#include "passes/autodiff/Obstacle.h"

namespace talus::autodiff {

TALUS_DIAGNOSTIC(DerivativeThroughCall, "the derivative goes through this call of '{}'");

void Obstacle::addNote(Diagnostic note) {
  Location at = note.location;
  notes.push_back(std::move(note));
  if (at.caller()) passThroughCall(at.caller(), at.inlinedFunction());
}

void Obstacle::passThroughCall(Location call, std::string_view callee) {
  if (!call) return;
  // A cause inside the library is blamed on the user's call.
  if (!notes.front().location) {
    notes.front().location = call;
    callee = {};
  }
  if (!callee.empty()) {
    addNote({Severity::Note, call, DerivativeThroughCall.name, format(DerivativeThroughCall.pattern, callee)});
  } else if (call.caller()) {
    passThroughCall(call.caller(), call.inlinedFunction());
  }
}

void Obstacle::explain(Diagnostics& diagnostics, Location error) const {
  for (size_t i = notes.size(); i-- > 0;) {
    Diagnostic note = notes[i];
    if (!note.location) note.location = error;
    if (i == 0 || note.location.str() != error.str()) diagnostics.add(std::move(note));
  }
  for (const Diagnostic& detail : details) diagnostics.add(detail);
}

} // namespace talus::autodiff
