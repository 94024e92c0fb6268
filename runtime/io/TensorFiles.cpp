// `readTensor` and `writeTensor`.
#include "runtime/Runtime.h"
#include "runtime/io/Journaled.h"
#include "runtime/io/Table.h"

#include <algorithm>

namespace talus::runtime {
namespace {

template <class T> Array<T> arrayOf(const std::vector<T>& elements) {
  const Array<T> array = makeArray<T>(std::ssize(elements));
  std::ranges::copy(elements, array.begin());
  return array;
}

} // namespace

extern "C" {

void talus_read_tensor(const String* name, Array<int64_t>* shape, Array<double>* elements) {
  const std::string path(view(*name));
  try {
    const std::string bytes = readFileOnce("readTensor", path);
    if (!isNpy(bytes)) stopOnFile("read", path, "it is not a .npy file; 'readMatrix' reads text");
    const NpyArray array = parseNpyArray(bytes);
    *elements = arrayOf(array.elements);
    *shape = arrayOf(array.shape);
  } catch (const TableError& error) {
    stopOnFile("read", path, error.cause);
  } catch (const std::bad_alloc&) {
    stopOnFile("read", path, "it does not fit in memory");
  }
}

void talus_write_tensor(const Array<int64_t>* shape, const Array<double>* elements, const bool* isSingle,
                        const String* name) {
  const std::string path(view(*name));
  try {
    writeFileOnce("writeTensor", path, *elements, [&] { return formatNpy(*shape, *elements, *isSingle); });
  } catch (const TableError& error) {
    stopOnFile("write", path, error.cause);
  } catch (const std::bad_alloc&) {
    stopOnFile("write", path, "it does not fit in memory");
  }
}
}

} // namespace talus::runtime
