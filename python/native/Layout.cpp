#include "Layout.h"

#include <algorithm>
#include <complex>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace talus::python {
namespace {

/// The C form of an array, whose `columns` is absent, or of a matrix.
struct Sequence {
  char* data;
  int64_t count;
  int64_t columns;
};

struct Tensor {
  char* data;
  const Py_ssize_t* shape;
  int64_t rank;
};

template <class T> T read(const char* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <class T> bool write(char* address, T value) {
  std::memcpy(address, &value, sizeof value);
  return true;
}

Sequence readSequence(const char* address, size_t bytes) {
  Sequence sequence{nullptr, 0, 1};
  std::memcpy(&sequence, address, bytes);
  return sequence;
}

/// Whether a buffer's format is that of the scalar, in this machine's byte order.
bool isFormatOf(Layout::Kind scalar, const char* format) {
  if (scalar == Layout::Kind::ComplexDouble || scalar == Layout::Kind::ComplexFloat)
    return format && format[0] == 'Z' && format[1] == (scalar == Layout::Kind::ComplexDouble ? 'd' : 'f');
  constexpr std::string_view letters[] = {"d", "f", "lq", "?"};
  return format && format[0] && !format[1] &&
         letters[static_cast<size_t>(scalar)].find(format[0]) != std::string_view::npos;
}

template <class T> bool tryToStoreComplex(PyObject* object, char* address) {
  return PyComplex_Check(object) && write(address, std::complex<T>(static_cast<T>(PyComplex_RealAsDouble(object)),
                                                                   static_cast<T>(PyComplex_ImagAsDouble(object))));
}

template <class T> Reference loadComplex(const char* address) {
  return Reference(PyComplex_FromDoubles(read<T>(address), read<T>(address + sizeof(T))));
}

} // namespace

Pins::~Pins() {
  for (Py_buffer& view : views) PyBuffer_Release(&view);
}

const Py_buffer* Pins::view(PyObject* object, int flags) {
  if (!PyObject_CheckBuffer(object)) return nullptr;
  if (PyObject_GetBuffer(object, &views.emplace_front(), PyBUF_C_CONTIGUOUS | flags) == 0) return &views.front();
  views.pop_front();
  PyErr_Clear();
  return nullptr;
}

Layout::Layout(const Reference& described)
    : type(Reference::to(described.get())), kind(static_cast<Kind>(type.attribute("kind").toSize())),
      bytes(static_cast<size_t>(type.attribute("size").toSize())), pythonType(type.attribute("python_type")) {
  if (isSequence()) {
    parts.emplace_back(type.attribute("element"));
    Reference numpy(PyImport_ImportModule("numpy"));
    fromBuffer = numpy.attribute("frombuffer");
    arrayType = numpy.attribute("ndarray");
    depth = static_cast<size_t>(type.attribute("depth").toSize());
  }
  if (kind == Kind::Optional)
    parts.emplace_back(type.attribute("element")).offset = static_cast<size_t>(type.attribute("offset").toSize());
  type.attribute(kind == Kind::Variant ? "cases" : "fields").forEach([&](const Reference& field) {
    Layout& part = parts.emplace_back(field.attribute("type"));
    part.offset = static_cast<size_t>(field.attribute("offset").toSize());
    part.name = field.attribute("name");
  });
  ownsBlocks = isSequence() || kind == Kind::String || std::ranges::any_of(parts, &Layout::ownsBlocks);
}

void Layout::store(PyObject* object, char* address, Pins& pins) const {
  if (tryToStore(object, address, pins)) return;
  if (tryToStore(pins.keep(type.attribute("coerce").call(object)), address, pins)) return;
  PyErr_SetString(PyExc_TypeError, "the argument cannot be converted");
  throw PythonError();
}

bool Layout::tryToStore(PyObject* object, char* address, Pins& pins) const {
  switch (kind) {
  case Kind::Double: return PyFloat_Check(object) && write(address, PyFloat_AsDouble(object));
  case Kind::Float: return PyFloat_Check(object) && write(address, static_cast<float>(PyFloat_AsDouble(object)));
  case Kind::Bool: return PyBool_Check(object) && write(address, object == Py_True);
  case Kind::Int: return PyLong_CheckExact(object) && tryToStoreInteger(object, address);
  case Kind::Enum:
    return reinterpret_cast<PyObject*>(Py_TYPE(object)) == pythonType.get() && tryToStoreInteger(object, address);
  case Kind::String: {
    Py_ssize_t size = 0;
    const char* text =
        PyUnicode_Check(object) ? PyUnicode_AsUTF8AndSize(pins.keep(Reference::to(object)), &size) : nullptr;
    PyErr_Clear();
    return text && std::strlen(text) == static_cast<size_t>(size) && write(address, text);
  }
  case Kind::ComplexDouble: return tryToStoreComplex<double>(object, address);
  case Kind::ComplexFloat: return tryToStoreComplex<float>(object, address);
  case Kind::Tensor:
  case Kind::Array:
  case Kind::Matrix:
    if (holdsScalars()) return tryToLend(object, address, pins);
    return tryToStoreList(object, address, pins) || tryToStoreBulk(object, address, pins);
  case Kind::Optional:
    if (object != Py_None) parts.front().store(object, address + parts.front().offset, pins);
    return write<int64_t>(address, object != Py_None);
  case Kind::Variant: return tryToStoreCase(object, address, pins);
  case Kind::Struct:
  case Kind::Tuple: break;
  }
  return tryToStoreFields(object, address, pins);
}

bool Layout::tryToStoreInteger(PyObject* object, char* address) const {
  int overflow = 0;
  int64_t number = PyLong_AsLongLongAndOverflow(object, &overflow);
  return overflow == 0 && write(address, number);
}

bool Layout::tryToLend(PyObject* object, char* address, Pins& pins) const {
  if (reinterpret_cast<PyObject*>(Py_TYPE(object)) != arrayType.get()) return false;
  const Layout& scalar = parts.front();
  const Py_buffer* view = pins.view(object);
  int rank = kind == Kind::Matrix ? 2 : 1;
  size_t alignment = scalar.isComplex() ? scalar.bytes / 2 : scalar.bytes;
  if (!view || (kind != Kind::Tensor && view->ndim != rank) || !isFormatOf(scalar.kind, view->format) ||
      static_cast<size_t>(view->itemsize) != scalar.bytes || reinterpret_cast<uintptr_t>(view->buf) % alignment != 0)
    return false;
  if (kind == Kind::Tensor) return write(address, Tensor{static_cast<char*>(view->buf), view->shape, view->ndim});
  Sequence sequence{static_cast<char*>(view->buf), view->shape[0], view->shape[rank - 1]};
  std::memcpy(address, &sequence, bytes);
  return true;
}

bool Layout::tryToStoreList(PyObject* object, char* address, Pins& pins) const {
  if (!PyList_Check(object) && !PyTuple_Check(object)) return false;
  // A tuple, since converting one element could change a list.
  Reference items(PySequence_Tuple(object));
  const Layout& element = parts.front();
  Py_ssize_t count = PyTuple_Size(items.get());
  Sequence sequence{pins.allocate(count * element.bytes), count, 0};
  for (Py_ssize_t i = 0; i < count; ++i)
    element.store(PyTuple_GetItem(items.get(), i), sequence.data + i * element.bytes, pins);
  std::memcpy(address, &sequence, bytes);
  return true;
}

bool Layout::tryToStoreBulk(PyObject* object, char* address, Pins& pins) const {
  if (depth == 0) return false;
  PyObject* packed = pins.keep(type.attribute("pack").call(object));
  const Py_buffer* view = pins.view(packed, 0);
  if (view) lendBulk(static_cast<char*>(view->buf), view->shape, view->strides, address, pins);
  return view;
}

void Layout::lendBulk(char* data, const Py_ssize_t* extents, const Py_ssize_t* strides, char* address,
                      Pins& pins) const {
  const Layout& element = parts.front();
  Sequence sequence{depth == 1 ? data : pins.allocate(*extents * element.bytes), *extents, 0};
  for (Py_ssize_t i = 0; depth > 1 && i < *extents; ++i)
    element.lendBulk(data + i * *strides, extents + 1, strides + 1, sequence.data + i * element.bytes, pins);
  std::memcpy(address, &sequence, bytes);
}

bool Layout::tryToStoreFields(PyObject* object, char* address, Pins& pins) const {
  bool fits = kind == Kind::Tuple ? PyTuple_Check(object) && static_cast<size_t>(PyTuple_Size(object)) == parts.size()
                                  : reinterpret_cast<PyObject*>(Py_TYPE(object)) == pythonType.get();
  if (!fits) return false;
  for (Py_ssize_t index = 0; const Layout& part : parts) {
    Reference field = kind == Kind::Tuple ? Reference::to(PyTuple_GetItem(object, index++))
                                          : Reference(PyObject_GetAttr(object, part.name.get()));
    part.store(field.get(), address + part.offset, pins);
  }
  return true;
}

bool Layout::tryToStoreCase(PyObject* object, char* address, Pins& pins) const {
  for (int64_t tag = 0; const Layout& part : parts) {
    if (part.tryToStoreFields(object, address + part.offset, pins)) return write(address, tag);
    ++tag;
  }
  return false;
}

const Layout* Layout::presentPart(const char* address) const {
  auto tag = read<int64_t>(address);
  if (kind == Kind::Variant) return &parts[static_cast<size_t>(tag)];
  return tag != 0 ? &parts.front() : nullptr;
}

Reference Layout::load(char* address) const {
  switch (kind) {
  case Kind::Double: return Reference(PyFloat_FromDouble(read<double>(address)));
  case Kind::Float: return Reference(PyFloat_FromDouble(read<float>(address)));
  case Kind::Int: return Reference(PyLong_FromLongLong(read<int64_t>(address)));
  case Kind::Bool: return Reference(PyBool_FromLong(read<char>(address) & 1));
  case Kind::Enum: return pythonType.call(Reference(PyLong_FromLongLong(read<int64_t>(address))).get());
  case Kind::String: {
    const char* text = read<const char*>(address);
    return Reference(PyUnicode_DecodeUTF8(text, static_cast<Py_ssize_t>(std::strlen(text)), "replace"));
  }
  case Kind::ComplexDouble: return loadComplex<double>(address);
  case Kind::ComplexFloat: return loadComplex<float>(address);
  case Kind::Tensor: return loadTensor(address);
  case Kind::Array:
  case Kind::Matrix: return holdsScalars() ? loadScalars(address) : depth ? loadBulk(address) : loadList(address);
  case Kind::Optional:
  case Kind::Variant: {
    const Layout* part = presentPart(address);
    return part ? part->load(address + part->offset) : Reference::to(Py_None);
  }
  case Kind::Struct:
  case Kind::Tuple: break;
  }
  return loadFields(address);
}

Reference Layout::loadScalars(char* address) const {
  Sequence sequence = readSequence(address, bytes);
  Reference block = adoptBlock(sequence.data, sequence.count * sequence.columns * parts.front().bytes);
  write<char*>(address, nullptr);
  Reference array = fromBuffer.call(block.get(), parts.front().pythonType.get());
  if (kind == Kind::Array) return array;
  return Reference(PyObject_CallMethod(array.get(), "reshape", "ll", sequence.count, sequence.columns));
}

Reference Layout::loadTensor(char* address) const {
  auto tensor = read<Tensor>(address);
  Reference shape(PyTuple_New(tensor.rank));
  size_t count = 1;
  for (int64_t axis = 0; axis < tensor.rank; ++axis) {
    PyTuple_SetItem(shape.get(), axis, Reference(PyLong_FromSsize_t(tensor.shape[axis])).release());
    count *= static_cast<size_t>(tensor.shape[axis]);
  }
  Reference block = adoptBlock(tensor.data, count * parts.front().bytes);
  write<char*>(address, nullptr);
  return fromBuffer.call(block.get(), parts.front().pythonType.get()).attribute("reshape").call(shape.get());
}

Reference Layout::loadList(char* address) const {
  Sequence sequence = readSequence(address, bytes);
  const Layout& element = parts.front();
  Reference list(PyList_New(sequence.count));
  for (int64_t i = 0; i < sequence.count; ++i)
    PyList_SetItem(list.get(), i, element.load(sequence.data + i * element.bytes).release());
  return list;
}

/// An extent that is not yet known is -1.
bool Layout::isRectangular(const char* address, std::span<int64_t> extents) const {
  Sequence sequence = readSequence(address, bytes);
  if (extents[0] < 0) extents[0] = sequence.count;
  for (int64_t i = 0; depth > 1 && i < sequence.count; ++i)
    if (!parts.front().isRectangular(sequence.data + i * parts.front().bytes, extents.subspan(1))) return false;
  return extents[0] == sequence.count;
}

/// Appends the innermost elements at `end`, and gives the new end.
char* Layout::gather(const char* address, char* end) const {
  Sequence sequence = readSequence(address, bytes);
  const Layout& element = parts.front();
  if (depth == 1) return std::copy_n(sequence.data, sequence.count * element.bytes, end);
  for (int64_t i = 0; i < sequence.count; ++i) end = element.gather(sequence.data + i * element.bytes, end);
  return end;
}

Reference Layout::loadBulk(char* address) const {
  std::vector<int64_t> extents(depth, -1);
  if (!isRectangular(address, extents)) return loadList(address);
  Reference shape(PyList_New(0));
  size_t count = 1;
  const Layout* innermost = this;
  for (int64_t extent : extents) {
    extent = std::max<int64_t>(extent, 0);
    PyList_Append(shape.get(), Reference(PyLong_FromLongLong(extent)).get());
    count *= static_cast<size_t>(extent);
    innermost = &innermost->parts.front();
  }
  char* data = depth == 1 ? read<char*>(address) : static_cast<char*>(std::malloc(count * innermost->bytes + 1));
  if (!data) throw std::bad_alloc();
  Reference block = adoptBlock(data, count * innermost->bytes);
  if (depth == 1)
    write<char*>(address, nullptr);
  else
    gather(address, data);
  return type.attribute("unpack").call(block.get(), shape.get());
}

Reference Layout::loadFields(char* address) const {
  Reference fields(PyTuple_New(static_cast<Py_ssize_t>(parts.size())));
  for (Py_ssize_t index = 0; const Layout& part : parts)
    PyTuple_SetItem(fields.get(), index++, part.load(address + part.offset).release());
  return kind == Kind::Tuple ? std::move(fields) : Reference(PyObject_CallObject(pythonType.get(), fields.get()));
}

void Layout::release(char* address) const {
  if (!ownsBlocks) return;
  if (holdsFields())
    for (const Layout& part : parts) part.release(address + part.offset);
  if (kind == Kind::Optional || kind == Kind::Variant)
    if (const Layout* part = presentPart(address)) part->release(address + part->offset);
  if (kind == Kind::Array && parts.front().ownsBlocks) {
    Sequence sequence = readSequence(address, bytes);
    for (int64_t i = 0; i < sequence.count; ++i) parts.front().release(sequence.data + i * parts.front().bytes);
  }
  if (kind == Kind::Tensor) std::free(read<void*>(address + offsetof(Tensor, shape)));
  if (isSequence() || kind == Kind::String) std::free(read<void*>(address));
}

} // namespace talus::python
