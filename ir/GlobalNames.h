#pragma once

#include <string_view>

namespace talus {

/// `x` for `Module.x`, and for each of its leaves.
inline std::string_view sourceNameOfGlobal(std::string_view symbol) {
  symbol.remove_prefix(symbol.find('.') + 1);
  return symbol.substr(0, symbol.find('.'));
}

} // namespace talus
