#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <cstdint>
#include <utility>
#include <vector>

namespace talus::python {

/// A Python exception has been set.
struct PythonError {};

/// Owns one reference to a Python object.
class Reference {
public:
  Reference() = default;
  /// Takes over the result of a call into Python, and throws if that failed.
  explicit Reference(PyObject* result) : object(result) {
    if (!object) throw PythonError();
  }
  Reference(Reference&& other) noexcept : object(other.release()) {}
  Reference& operator=(Reference&& other) noexcept {
    std::swap(object, other.object);
    return *this;
  }
  ~Reference() { Py_XDECREF(object); }

  static Reference to(PyObject* borrowed) { return Reference(Py_XNewRef(borrowed)); }

  PyObject* get() const { return object; }
  PyObject* release() { return std::exchange(object, nullptr); }
  Reference attribute(const char* name) const { return Reference(PyObject_GetAttrString(object, name)); }
  template <class... Arguments> Reference call(Arguments*... arguments) const {
    return Reference(PyObject_CallFunctionObjArgs(object, arguments..., nullptr));
  }

  Py_ssize_t toSize() const {
    Py_ssize_t size = PyLong_AsSsize_t(object);
    if (size == -1 && PyErr_Occurred()) throw PythonError();
    return size;
  }

  /// The elements of a sequence of integers.
  std::vector<int64_t> toIntegers() const {
    std::vector<int64_t> integers;
    forEach([&](const Reference& item) { integers.push_back(item.toSize()); });
    return integers;
  }

  /// Calls `visit` with each item of an iterable.
  template <class Visit> void forEach(const Visit& visit) const {
    Reference items(PySequence_Tuple(object));
    for (Py_ssize_t i = 0; i < PyTuple_Size(items.get()); ++i) visit(to(PyTuple_GetItem(items.get(), i)));
  }

private:
  PyObject* object = nullptr;
};

} // namespace talus::python
