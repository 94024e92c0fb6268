#include "ir/RuntimeFunctions.h"

#include "ir/LibraryNames.h"
#include "ir/Module.h"
#include "runtime/Abi.h"

namespace talus {
namespace {

// The type in TIL of what a C++ parameter points to.
Type pointee(const int64_t* /*unused*/) { return Type::integer(); }
Type pointee(const bool* /*unused*/) { return Type::boolean(); }
Type pointee(const double* /*unused*/) { return Type::f64(); }
Type pointee(const float* /*unused*/) { return Type::f32(); }
Type pointee(const runtime::String* /*unused*/) { return Type::string(); }
template <class T> Type pointee(const runtime::Complex<T>* /*unused*/) {
  return Type::nominal(library::complex.path, {pointee(static_cast<T*>(nullptr))});
}
template <class T> Type pointee(const runtime::Array<T>* /*unused*/) {
  return Type::array(pointee(static_cast<T*>(nullptr)));
}

template <class Prototype> struct Signature;

template <class... Leaf> struct Signature<void(Leaf*...)> {
  static_assert(std::ranges::is_sorted(std::initializer_list<bool>{!std::is_const_v<Leaf>...}),
                "a FUNCTION takes its arguments, which are const, before its results");

  static void addTo([[maybe_unused]] FunctionHeader& header) { (add(header, static_cast<Leaf*>(nullptr)), ...); }

  template <class T> static void add(FunctionHeader& header, const T* leaf) {
    header.parameters.push_back({pointee(leaf)});
  }
  template <class T> static void add(FunctionHeader& header, T* leaf) { header.results.push_back(pointee(leaf)); }
};

enum class Purity : uint8_t { Pure, Effects };

struct Row {
  std::string_view symbol;
  Purity purity;
  void (*addTypes)(FunctionHeader&);
};

constexpr Row rows[] = {
#define FUNCTION(Name, Kind, symbol, ...) {#symbol, Purity::Kind, Signature<decltype(runtime::symbol)>::addTo},
#include "runtime/Functions.def"
};

const Row& rowOf(RuntimeFunction function) { return rows[static_cast<size_t>(function)]; }

} // namespace

std::string_view symbolOf(RuntimeFunction function) { return rowOf(function).symbol; }

std::optional<RuntimeFunction> runtimeFunctionNamed(std::string_view symbol) {
  const Row* found = std::ranges::find(rows, symbol, &Row::symbol);
  return found == std::end(rows) ? std::nullopt : std::optional(static_cast<RuntimeFunction>(found - rows));
}

FunctionHeader headerOf(RuntimeFunction function) {
  const Row& row = rowOf(function);
  FunctionHeader header{.name = std::string(row.symbol),
                        .home = std::string(library::coreModule),
                        .linkage = Linkage::Public,
                        .convention = Convention::Runtime,
                        .isPure = row.purity == Purity::Pure};
  row.addTypes(header);
  return header;
}

Values callRuntime(Module& module, Builder& builder, RuntimeFunction function, const Values& arguments) {
  Function* callee = module.findFunction(symbolOf(function));
  return builder.call(callee ? *callee : *module.createFunction(headerOf(function)), arguments);
}

} // namespace talus
