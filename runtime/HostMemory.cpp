// How the entries of a shared library read their arguments from the host's memory, and write their results to it.
#include "runtime/Interrupt.h"
#include "runtime/PlainFunctions.h"
#include "runtime/Runtime.h"

#include <cstdlib>

namespace talus::runtime {
namespace {

/// Generated code holds the host's addresses as `Int`s.
template <class T> T* at(const int64_t* address) { return reinterpret_cast<T*>(*address); }

/// The host frees it with `free`. It is never null, even for no bytes.
int64_t allocateForHost(int64_t bytes) {
  letCallFinish();
  void* block = std::malloc(static_cast<size_t>(bytes) + 1);
  if (!block) stop("out of memory");
  return reinterpret_cast<int64_t>(block);
}

template <class T> Array<T> copyIn(const T* data, int64_t count) {
  Array<T> array = makeArray<T>(count);
  if (count != 0) std::memcpy(array.data, data, count * sizeof(T));
  return array;
}

template <class T> int64_t copyOut(const Array<T>& array) {
  int64_t address = allocateForHost(array.count * static_cast<int64_t>(sizeof(T)));
  if (array.count != 0) std::memcpy(at<T>(&address), array.data, array.count * sizeof(T));
  return address;
}

} // namespace

// `lend` wraps the host's memory in an array without copying it. Talus code must neither change nor free that array.
// So the entry's last use of it is `forget`, which takes it over and does nothing.
#define TALUS_HOST_ACCESS(Name, T)                                                                                     \
  void talus_host_load_##Name(const int64_t* address, T* result) { *result = *at<T>(address); }                        \
  void talus_host_store_##Name(const int64_t* address, const T* value) { *at<T>(address) = *value; }                   \
  TALUS_HOST_ARRAY_ACCESS(Name, T)
#define TALUS_HOST_ARRAY_ACCESS(Name, T)                                                                               \
  void talus_host_lend_##Name(const int64_t* data, const int64_t* count, Array<T>* result) {                           \
    *result = {at<T>(data), *count, *count};                                                                           \
  }                                                                                                                    \
  void talus_host_forget_##Name(const Array<T>* /*lent*/) {}                                                           \
  void talus_host_copy_##Name(const int64_t* data, const int64_t* count, Array<T>* result) {                           \
    *result = copyIn(at<T>(data), *count);                                                                             \
  }                                                                                                                    \
  void talus_host_give_##Name(const Array<T>* array, int64_t* address) { *address = copyOut(*array); }

extern "C" {

TALUS_HOST_ACCESS(Int, int64_t)
TALUS_HOST_ACCESS(Bool, bool)
TALUS_HOST_ACCESS(Double, double)
TALUS_HOST_ACCESS(Float, float)
TALUS_HOST_ARRAY_ACCESS(ComplexDouble, Complex<double>)
TALUS_HOST_ARRAY_ACCESS(ComplexFloat, Complex<float>)

void talus_host_fill(int64_t address, const void* elements, int64_t bytes) {
  if (bytes != 0) std::memmove(at<void>(&address), elements, bytes);
}

void talus_host_allocate(const int64_t* bytes, int64_t* address) { *address = allocateForHost(*bytes); }

void talus_host_copy_String(const int64_t* text, String* result) { *result = makeString(at<const char>(text)); }

void talus_host_give_String(const String* text, int64_t* address) {
  *address = copyOut(*text);
  at<char>(address)[text->count] = '\0';
}
}

} // namespace talus::runtime
