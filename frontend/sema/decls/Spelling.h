#pragma once

#include "frontend/ast/Decl.h"

namespace talus::sema {

/// Finds, among the names that it is shown, the one that a misspelt name most likely stands for.
class Suggester {
public:
  explicit Suggester(ast::Name written) : written(written) {}

  void consider(ast::Name candidate);
  /// An imported function counts only for a slip of the fingers, since names like `sin`, `sinh` and `sinc` are
  /// a letter apart on purpose.
  void consider(const ast::Decl& candidate);
  /// `; did you mean 'name'?`, or nothing if no name was close.
  std::string hint() const;

private:
  ast::Name written, best;
  size_t bestDistance = ast::Name::npos;
};

/// What a name of Swift's that Talus lacks stands for, as in "dictionaries"; empty for any other name.
std::string_view missingSwiftFeature(ast::Name name);

} // namespace talus::sema
