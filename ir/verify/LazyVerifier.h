#pragma once

#include "ir/verify/InstRules.h"
#include "ir/verify/TypeChecker.h"

#include <optional>

namespace talus {

/// Verifies the raw functions of a module that is read one declaration at a time.
class LazyVerifier {
public:
  /// `module` lists the functions that have been read so far.
  LazyVerifier(const Module& module, std::function<const Global*(std::string_view name)> findGlobal)
      : declarations{module, std::move(findGlobal)} {}

  /// The first thing that is wrong with a function that has a body, if anything is.
  std::optional<std::string> findFault(const Function& function);

private:
  verify::Declarations declarations;
  verify::TypeChecker types;
};

} // namespace talus
