// The functions of the runtime that TIL calls as it does any C function. Unlike a `FUNCTION` of Functions.def, one of
// these can change an array in place, and take arrays of any type.
#pragma once

#include <cstdint>

namespace talus::runtime {

extern "C" {

/// As `talus_journal_mix`, for a text that ends in a zero.
int64_t talus_journal_mix_text(int64_t key, const char* text);
/// Stands before a call of C that has begun, is to be made, and takes a pointer.
void talus_check_pointers();
/// As `talus_end_call`, for a call that gives a pointer or writes through one. The arrays hold all that it gave, and
/// get what is to be used. The last `addressCount` integers are addresses.
void talus_end_call_with_outputs(double* reals, int64_t realCount, int64_t* integers, int64_t integerCount,
                                 int64_t addressCount, bool wasMade);

/// Copies elements into a host's buffer.
void talus_host_fill(int64_t address, const void* elements, int64_t bytes);
}

} // namespace talus::runtime
