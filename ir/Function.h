#pragma once

#include "ir/Inst.h"

#include <deque>
#include <string>

namespace talus {

enum class Linkage : uint8_t { Private, Public };

enum class Convention : uint8_t {
  Talus,
  /// `@extern(c)`: scalars by value.
  C,
  /// A function of the runtime: the address of each argument, then that of each result.
  Runtime,
};

/// `[differentiable wrt 0, 1]`, in indices of the source's parameters.
struct DifferentiableAttribute {
  Indices parameters;
  unsigned order = 1;
  Location location;
};

/// A hand-written derivative.
struct Rule {
  /// Jvp for a differential, Vjp for a pullback.
  DerivativeKind kind;
  /// Indices of the source's parameters.
  Indices parameters;
  /// Takes the original's parameters, and gives its results and then the linear closure. A pullback maps a
  /// tangent for each result to one for each of `parameters`; a differential maps the other way.
  Function* thunk;
  Linkage linkage = Linkage::Private;
};

/// All that a caller knows of a function.
struct FunctionHeader {
  /// Its symbol.
  std::string name;
  /// As the user wrote it, for messages. Empty for a closure or a generated function.
  std::string sourceName;
  /// The module whose source holds it.
  std::string home;
  Location location;
  Linkage linkage = Linkage::Private;
  Convention convention = Convention::Talus;
  unsigned genericCount = 0;
  std::vector<Parameter> parameters;
  std::vector<Type> results;
  /// Once flattened: for each parameter, the index of the source's parameter that it came from.
  Indices parameterOrigins;
  std::vector<DifferentiableAttribute> differentiable;
  std::vector<Rule> rules;
  /// Its raw body goes into the module file, and importers compile their own copies.
  bool travels = false;
  /// It is inlined at every optimization level.
  bool isTransparent = false;
  bool neverInline = false;
  /// `@recompute`: a reverse pass runs it again, in place of storing its intermediate values.
  bool recompute = false;
  /// A declaration that has no effect and cannot stop the program.
  bool isPure = false;
  /// It comes from the standard library.
  bool isLibrary = false;
};

/// Owns its blocks, instructions and values. Those that are dropped from the body stay valid.
class Function : public FunctionHeader {
public:
  explicit Function(FunctionHeader header) : FunctionHeader(std::move(header)) {}
  Function(const Function&) = delete;
  Function& operator=(const Function&) = delete;

  /// Empty in a declaration.
  Region blocks;

  bool isDeclaration() const { return blocks.empty(); }
  Block& entry() const { return *blocks.front(); }
  Type type() const { return Type::function(FunctionKind::Thin, parameters, results); }

  /// Starts the body anew, with an entry block that has an argument for each parameter.
  Block& createEntry();
  /// A block that is not yet in any region.
  Block* createBlock(const std::vector<Type>& arguments = {});
  Value* addArgument(Block& block, Type type);
  /// An instruction that is not yet in any block.
  Inst* createInst(Operation operation, const std::vector<Type>& resultTypes = {});
  Value* addResult(Inst& inst, Type type);
  unsigned valueCount() const { return static_cast<unsigned>(valueStorage.size()); }

private:
  Value* createValue(Type type, Inst* def, Values& owner);

  std::deque<Block> blockStorage;
  std::deque<Inst> instStorage;
  std::deque<Value> valueStorage;
};

template <class Visit> void walk(const Function& function, Visit&& visit) {
  for (const Block* block : function.blocks) walk(*block, visit);
}

/// Something for each value of one function. It grows as the function does.
template <class T> class ValueTable {
public:
  T& operator[](const Value* value) {
    if (value->id >= entries.size()) entries.resize(value->id + 1 + entries.size() / 2);
    return entries[value->id].content;
  }
  T lookup(const Value* value) const { return value->id < entries.size() ? entries[value->id].content : T(); }

private:
  /// A wrapper, so that a table of `bool` can give references too.
  struct Entry {
    T content{};
  };
  std::vector<Entry> entries;
};

} // namespace talus
