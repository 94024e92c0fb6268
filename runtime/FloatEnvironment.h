// A host may flush subnormal numbers, round another way or trap on a NaN. Talus's answers must not depend on that.
#pragma once

#include <cfenv>
#include <optional>

#ifdef __x86_64__
#include <fpu_control.h>
#include <xmmintrin.h>
#endif

namespace talus::runtime {

/// Gives the running thread the default floating-point environment, and at its end the one that it had.
class DefaultFloatEnvironment {
public:
  DefaultFloatEnvironment() {
#ifdef __x86_64__
    // Saving the whole environment takes longer than a small call does, so the usual case saves one register.
    constexpr unsigned raisedExceptions = 0x3F;
    fpu_control_t control = 0;
    _FPU_GETCW(control);
    if (control == _FPU_DEFAULT) {
      if ((outerStatus & ~raisedExceptions) != _MM_MASK_MASK)
        _mm_setcsr(_MM_MASK_MASK | (outerStatus & raisedExceptions));
      return;
    }
#endif
    std::fegetenv(&outer.emplace());
    std::fesetenv(FE_DFL_ENV);
  }

  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;

  ~DefaultFloatEnvironment() {
    if (outer) std::fesetenv(&*outer);
#ifdef __x86_64__
    if (_mm_getcsr() != outerStatus) _mm_setcsr(outerStatus);
#endif
  }

private:
  std::optional<std::fenv_t> outer;
#ifdef __x86_64__
  unsigned outerStatus = _mm_getcsr();
#endif
};

} // namespace talus::runtime
