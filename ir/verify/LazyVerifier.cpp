#include "ir/verify/LazyVerifier.h"

#include "ir/verify/BodyChecker.h"
#include "ir/verify/Headers.h"

namespace talus {

std::optional<std::string> LazyVerifier::findFault(const Function& function) {
  verify::BodyChecker body(function, declarations, types);
  try {
    verify::checkHeader(function, declarations.module, types);
    body.check();
    return std::nullopt;
  } catch (const verify::Fault& fault) {
    if (!body.culprit()) return format("invalid function '{}': {}", function.name, fault.cause);
    return format("invalid '{}' in '{}': {}", spelling(body.culprit()->op), function.name, fault.cause);
  }
}

} // namespace talus
