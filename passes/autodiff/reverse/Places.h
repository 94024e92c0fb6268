// Arrays that are only borrowed from others. Such a view has no adjoint of its own: what is added to it goes to a
// place in the adjoint of the array that it comes from, its root. So reading one element costs O(1) in reverse too.
//
//   %row = extract %m[%i]                           %row is at [%i] in %m
//   %a = if %c { yield %row } else { yield %y }     %a is at [%i] in %m if %c holds, and else it is all of %y
#pragma once

#include "ir/Cloner.h"
#include "support/FunctionRef.h"

#include <memory>

namespace talus::autodiff {

/// When a choice is reached, or a place: if any of its ways is taken.
struct Guard {
  /// It is taken if the earlier guard holds, or is null, and the condition has this value.
  struct Way {
    std::shared_ptr<const Guard> earlier;
    Value* condition;
    bool isTrue;
  };
  std::vector<Way> ways;
};

/// All of its values belong to the forward code.
struct Place {
  Value* root;
  Indices path;
  Values subscripts;
  /// Null if the view is always here.
  std::shared_ptr<const Guard> guard;

  /// Whether the two may overlap, for some subscripts.
  bool mayOverlap(const Place& other) const;
};

using Places = std::vector<Place>;

/// Whether it is an `if` that gives one array and computes nothing: its arms only extract parts of outer arrays, give
/// `default`, or choose again.
bool isChooser(const Inst& inst);

/// Gives each array that an `if` only lends a chooser of its own, which follows that `if`:
///
///   %a, %y = if %c {                       %a0, %y, %i' = if %c {
///     %i = …                                 %i = …
///     %row = extract %m[%i]        =>        …  yield %row, %x, %i
///     yield %row, %x                       } else { … }
///   } else { … }                           %a = if %c { yield (extract %m[%i']) } else { … }
void separateChoosers(Function& function);

/// The instructions that make some values out of others, in order, and those others.
struct Recipe {
  /// Follows the operands of each value for which `isMade` holds.
  Recipe(ValueSpan values, FunctionRef<bool(const Value*)> isMade);

  std::vector<const Inst*> steps;
  Values inputs;

  /// Emits the steps on `given` in place of the inputs. The cloner then maps the values.
  void emit(Builder& builder, Cloner& cloner, ValueSpan given) const;
};

} // namespace talus::autodiff
