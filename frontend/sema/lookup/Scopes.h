// A place in a body, as lookup needs to know it: the functions around it, and the locals that are in sight.
//
//   func f(x: Double) {       Scopes scopes(f, …);  Scopes::Block body(scopes);  scopes.declare(x);
//     a.map { x in            Scopes::Function closure(scopes, …);  Scopes::Block …;  scopes.declare(the inner x);
//       x + 1                 scopes.find("x") gives both, the inner one last
#pragma once

#include "frontend/sema/decls/Names.h"

#include <span>

namespace talus::sema {

class Scopes {
public:
  /// At the start of `function`, with nothing declared.
  Scopes(FuncDecl& function, Diagnostics& diagnostics) : root(function), current(&function), diagnostics(diagnostics) {}

  /// What is declared while this lives goes out of sight with it.
  class Block {
  public:
    explicit Block(Scopes& scopes);
    ~Block();

  private:
    Scopes& scopes;
    size_t outerStart;
  };

  /// While this lives, the place is inside `function`.
  class Function {
  public:
    Function(Scopes& scopes, FuncDecl& function) : scopes(scopes), outer(std::exchange(scopes.current, &function)) {}
    ~Function() { scopes.current = outer; }

  private:
    Scopes& scopes;
    FuncDecl* outer;
  };

  /// The innermost function or closure.
  FuncDecl& function() const { return *current; }
  FuncDecl& outermost() const { return root; }
  /// Makes a closure or a nested function a child of the innermost function.
  void adopt(FuncDecl& local) const;

  /// Enters a variable or a function. A second variable of one name in one block is an error, unless it `mayShadow`.
  void declare(Decl& local, bool mayShadow = false);

  struct Local {
    Decl* decl;
    size_t block; ///< equal for the locals of one block
  };
  /// The locals of this name, the innermost last.
  std::span<const Local> find(Name name) const;
  /// Null outside instance members and initializers.
  VarDecl* self() const;
  /// The names of all locals in sight.
  std::span<const Name> allNames() const { return declared; }

private:
  FuncDecl& root;
  FuncDecl* current;
  Diagnostics& diagnostics;
  std::unordered_map<Name, std::vector<Local>> locals;
  std::vector<Name> declared;
  /// Where the innermost block's names start in `declared`.
  size_t blockStart = 0;
};

} // namespace talus::sema
