// Moves values between Python objects and the C types of a Talus library.
#pragma once

#include "Reference.h"

#include <cstdint>
#include <forward_list>
#include <span>
#include <vector>

namespace talus::python {

/// Keeps alive all that the arguments of one call point to.
class Pins {
public:
  Pins() = default;
  Pins(const Pins&) = delete;
  Pins& operator=(const Pins&) = delete;
  ~Pins();

  /// The object's memory, if it is contiguous in row order.
  const Py_buffer* view(PyObject* object, int flags = PyBUF_FORMAT);
  char* allocate(size_t bytes) { return blocks.emplace_front(bytes).data(); }
  PyObject* keep(Reference object) { return objects.emplace_front(std::move(object)).get(); }

private:
  std::forward_list<Py_buffer> views;
  std::forward_list<std::vector<char>> blocks;
  std::forward_list<Reference> objects;
};

/// One type, as a `talus._types.Type` describes it.
///
/// Only the common forms of arguments are taken here. Any other goes to the type's `coerce` method, which converts it
/// or raises an exception.
class Layout {
public:
  explicit Layout(const Reference& type);

  size_t size() const { return bytes; }
  bool holdsBlocks() const { return ownsBlocks; }
  /// Whether C takes it by its address.
  bool isRecord() const { return holdsFields() || kind == Kind::Optional || kind == Kind::Variant || isComplex(); }

  /// Writes the C form of `object` at `address`.
  void store(PyObject* object, char* address, Pins& pins) const;
  /// The Python form of the result at `address`. It may take over blocks, and then sets their pointers to null.
  Reference load(char* address) const;
  /// Frees the blocks that `load` has not taken.
  void release(char* address) const;

  /// In the order of `talus._types.Kind`.
  enum class Kind : uint8_t {
    Double,
    Float,
    Int,
    Bool,
    String,
    Enum,
    Array,
    Matrix,
    Struct,
    Tuple,
    ComplexDouble,
    ComplexFloat,
    Tensor,
    Optional,
    Variant
  };

private:
  bool isComplex() const { return kind == Kind::ComplexDouble || kind == Kind::ComplexFloat; }
  bool holdsFields() const { return kind == Kind::Struct || kind == Kind::Tuple; }
  bool isSequence() const { return kind == Kind::Array || kind == Kind::Matrix || kind == Kind::Tensor; }
  bool holdsScalars() const { return parts.front().kind <= Kind::Bool || parts.front().isComplex(); }
  bool tryToStore(PyObject* object, char* address, Pins& pins) const;
  bool tryToStoreInteger(PyObject* object, char* address) const;
  bool tryToLend(PyObject* object, char* address, Pins& pins) const;
  bool tryToStoreList(PyObject* object, char* address, Pins& pins) const;
  bool tryToStoreBulk(PyObject* object, char* address, Pins& pins) const;
  void lendBulk(char* data, const Py_ssize_t* extents, const Py_ssize_t* strides, char* address, Pins& pins) const;
  bool tryToStoreFields(PyObject* object, char* address, Pins& pins) const;
  bool tryToStoreCase(PyObject* object, char* address, Pins& pins) const;
  /// The payload that the optional or the variant at `address` has, or null.
  const Layout* presentPart(const char* address) const;
  Reference loadScalars(char* address) const;
  Reference loadTensor(char* address) const;
  Reference loadList(char* address) const;
  Reference loadBulk(char* address) const;
  bool isRectangular(const char* address, std::span<int64_t> extents) const;
  char* gather(const char* address, char* end) const;
  Reference loadFields(char* address) const;

  Reference type;
  Kind kind;
  size_t bytes;
  /// For an array that can cross as one NumPy array, how deeply it nests: 1 for `[Vec3]` and `[Double]`. Else 0.
  size_t depth = 0;
  bool ownsBlocks = false;
  /// The element of an array, a matrix, a tensor or an optional; the fields of a struct or a tuple; a variant's cases.
  std::vector<Layout> parts;
  /// Set if this type is a field of a struct or a tuple, or the payload of an optional or a variant.
  size_t offset = 0;
  Reference name;
  /// The class of a struct or an enum, or the NumPy type of a scalar.
  Reference pythonType;
  /// `numpy.frombuffer`, for arrays of scalars.
  Reference fromBuffer;
  /// `numpy.ndarray`. A subclass is not read as it is, since it may have a mask.
  Reference arrayType;
};

/// Gives a block from `malloc` to a new object that shows it as a buffer.
Reference adoptBlock(void* data, size_t bytes);

} // namespace talus::python
