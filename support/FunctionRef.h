#pragma once

#include <type_traits>
#include <utility>

namespace talus {

template <class Signature> class FunctionRef;

/// Borrows a callable for the length of a call.
template <class Result, class... Arguments> class FunctionRef<Result(Arguments...)> {
public:
  template <class Callable>
    requires std::is_invocable_r_v<Result, const Callable&, Arguments...>
  FunctionRef(const Callable& callable)
      : callable(&callable), invoke([](const void* target, Arguments... arguments) -> Result {
          return (*static_cast<const Callable*>(target))(std::forward<Arguments>(arguments)...);
        }) {}

  Result operator()(Arguments... arguments) const { return invoke(callable, std::forward<Arguments>(arguments)...); }

private:
  const void* callable;
  Result (*invoke)(const void*, Arguments...);
};

} // namespace talus
