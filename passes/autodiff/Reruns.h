// Code that runs a second time: recomputed code, and the closures that `pullback` and `differential` give.
// A rerun prints nothing, and its calls of C give what they gave in the first run, through the runtime's `Journal`.
#pragma once

#include "ir/Builder.h"
#include "ir/Module.h"

namespace talus::autodiff {

/// Emits the calls that stand around a first run and around a rerun.
class Reruns {
public:
  explicit Reruns(Module& module) : module(module) {}

  /// `before` and `after` emit code on either side of the first run. Gives the recording.
  Value* record(Builder before, Builder after) const;
  Values rerun(Builder& builder, Value* recording, FunctionRef<Values()> emit) const;
  /// With these, a rerun can go back to a point that it has passed.
  Value* position(Builder& builder) const;
  void seek(Builder& builder, Value* position) const;

private:
  Module& module;
};

} // namespace talus::autodiff
