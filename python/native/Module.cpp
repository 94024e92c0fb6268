// `talus._native`: calls the entries of a Talus library, with the GIL released.
#include "Layout.h"
#include "Plan.h"
#include "Session.h"
#include "Xla.h"

#include <cstdlib>
#include <cstring>
#include <memory>

namespace talus::python {
namespace {

constexpr size_t wordSize = 8;
size_t roundToWords(size_t bytes) { return (bytes + wordSize - 1) / wordSize * wordSize; }

struct Block {
  PyObject header;
  void* data;
  Py_ssize_t bytes;
};

PyTypeObject* blockType = nullptr;

int showBlock(PyObject* self, Py_buffer* view, int flags) {
  auto* block = reinterpret_cast<Block*>(self);
  return PyBuffer_FillInfo(view, self, block->data, block->bytes, 0, flags);
}

void destroyBlock(PyObject* self) {
  std::free(reinterpret_cast<Block*>(self)->data);
  PyObject_Free(self);
  Py_DECREF(blockType);
}

/// One entry of a library, as a `talus._entry.Entry` describes it.
class Entry {
public:
  explicit Entry(const Reference& described)
      : library(described.attribute("library")), index(described.attribute("index").toSize()),
        explain(described.attribute("explain")) {
    described.attribute("inputs").forEach([&](const Reference& port) { inputs.emplace_back(port.attribute("type")); });
    described.attribute("outputs").forEach(
        [&](const Reference& port) { outputs.emplace_back(port.attribute("type")); });
    for (const std::vector<Layout>* layouts : {&inputs, &outputs})
      for (const Layout& layout : *layouts) frameSize += wordSize + roundToWords(layout.size());
  }

  /// Gives a tuple of the outputs.
  Reference call(PyObject* const* arguments, size_t count) const {
    if (count != inputs.size()) fail(arguments, count, nullptr);
    Pins pins;
    // The frame starts with a slot for each argument and output. A record or an output does not fit a slot, so it is
    // put at the end of the frame, and its slot holds its address.
    char* frame = pins.allocate(frameSize);
    char* slot = frame;
    char* room = frame + frameSize;
    auto reserve = [&](const Layout& layout) {
      room -= roundToWords(layout.size());
      std::memcpy(std::exchange(slot, slot + wordSize), &room, wordSize);
      return room;
    };
    try {
      for (size_t i = 0; i < count; ++i) {
        const Layout& input = inputs[i];
        input.store(arguments[i],
                    input.isRecord() ? reserve(input) : std::exchange(slot, slot + roundToWords(input.size())), pins);
      }
    } catch (const PythonError&) {
      if (PyErr_ExceptionMatches(PyExc_TypeError) || PyErr_ExceptionMatches(PyExc_ValueError))
        fail(arguments, count, nullptr);
      throw;
    }
    auto* addresses = reinterpret_cast<char**>(slot);
    for (const Layout& output : outputs) reserve(output);

    const char* stop = callWithoutGil(library, [&] { return library.run(index, frame); });
    if (stop) fail(arguments, count, stop);
    return takeOutputs(addresses);
  }

private:
  /// Raises the exception from `Entry.explain`, which finds the parameter at fault.
  [[noreturn]] void fail(PyObject* const* arguments, size_t count, const char* stop) const {
    PyErr_Clear();
    Reference message = stop ? Reference(PyBytes_FromString(stop)) : Reference::to(Py_None);
    Reference list(PyList_New(0));
    for (size_t i = 0; i < count; ++i) PyList_Append(list.get(), arguments[i]);
    Reference error = explain.call(list.get(), message.get());
    PyErr_SetObject(reinterpret_cast<PyObject*>(Py_TYPE(error.get())), error.get());
    throw PythonError();
  }

  Reference takeOutputs(char** addresses) const {
    auto releaseAll = [this](char** all) {
      for (size_t i = 0; i < outputs.size(); ++i) outputs[i].release(all[i]);
    };
    std::unique_ptr<char*, decltype(releaseAll)> releaser(addresses, releaseAll);
    Reference results(PyTuple_New(static_cast<Py_ssize_t>(outputs.size())));
    for (size_t i = 0; i < outputs.size(); ++i)
      PyTuple_SetItem(results.get(), static_cast<Py_ssize_t>(i), outputs[i].load(addresses[i]).release());
    return results;
  }

  Library library;
  int64_t index;
  Reference explain;
  std::vector<Layout> inputs;
  std::vector<Layout> outputs;
  size_t frameSize = 0;
};

template <class Body> PyObject* guarded(const Body& body) {
  try {
    return body().release();
  } catch (const PythonError&) {
    return nullptr;
  } catch (const std::bad_alloc&) {
    return PyErr_NoMemory();
  }
}

template <class T> T* heldIn(PyObject* capsule) { return static_cast<T*>(PyCapsule_GetPointer(capsule, nullptr)); }

/// A Python function of `Method`, whose `self` is a capsule that owns the `T` that is `described`.
template <class T, PyMethodDef& Method> PyObject* bind(PyObject* /*module*/, PyObject* described) {
  return guarded([&] {
    auto held = std::make_unique<T>(Reference::to(described));
    Reference capsule(PyCapsule_New(held.get(), nullptr, [](PyObject* self) { delete heldIn<T>(self); }));
    static_cast<void>(held.release());
    return Reference(PyCFunction_New(&Method, capsule.get()));
  });
}

PyObject* callEntry(PyObject* capsule, PyObject* const* arguments, Py_ssize_t count) {
  return guarded([&] { return heldIn<Entry>(capsule)->call(arguments, static_cast<size_t>(count)); });
}

PyMethodDef entryMethod{"entry", reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(callEntry)), METH_FASTCALL,
                        nullptr};

PyObject* runPlan(PyObject* capsule, PyObject* addresses) {
  return guarded([&] {
    const Plan& plan = *heldIn<Plan>(capsule);
    std::vector<char*> buffers;
    for (int64_t address : Reference::to(addresses).toIntegers()) buffers.push_back(reinterpret_cast<char*>(address));
    std::string message;
    const char* stop = callWithoutGil(plan.library, [&] { return plan.run(buffers, message); });
    return stop ? Reference(PyBytes_FromString(stop)) : Reference::to(Py_None);
  });
}

PyMethodDef planMethod{"plan", runPlan, METH_O, nullptr};

PyObject* offerToXla(PyObject* /*module*/, PyObject* described) {
  return guarded([&] {
    watchForInterrupts();
    return Reference(PyLong_FromSize_t(keepForXla(Plan(Reference::to(described)))));
  });
}

PyObject* xlaHandler(PyObject* /*module*/, PyObject* /*nothing*/) {
  return PyCapsule_New(addressOfXlaHandler(), nullptr, nullptr);
}

PyMethodDef methods[] = {
    {"bind", bind<Entry, entryMethod>, METH_O, "Makes a function that calls one entry of a library."},
    {"bind_plan", bind<Plan, planMethod>, METH_O, "Makes a function that runs a plan on the addresses of its buffers."},
    {"offer_to_xla", offerToXla, METH_O, "Keeps a plan for ever, and gives the number by which XLA asks for it."},
    {"xla_handler", xlaHandler, METH_NOARGS, "The target of XLA's custom calls, in a capsule."},
    {}};
PyModuleDef definition{PyModuleDef_HEAD_INIT, "talus._native", nullptr, -1, methods};

PyType_Slot blockSlots[] = {
    {Py_bf_getbuffer, reinterpret_cast<void*>(showBlock)}, {Py_tp_dealloc, reinterpret_cast<void*>(destroyBlock)}, {}};
PyType_Spec blockSpec{"talus._native.Block", sizeof(Block), 0, Py_TPFLAGS_DISALLOW_INSTANTIATION, blockSlots};

} // namespace

Reference adoptBlock(void* data, size_t bytes) {
  Reference object(reinterpret_cast<PyObject*>(PyObject_New(Block, blockType)));
  auto* block = reinterpret_cast<Block*>(object.get());
  block->data = data;
  block->bytes = static_cast<Py_ssize_t>(bytes);
  return object;
}

} // namespace talus::python

PyMODINIT_FUNC PyInit__native() {
  using namespace talus::python;
  blockType = reinterpret_cast<PyTypeObject*>(PyType_FromSpec(&blockSpec));
  if (!blockType) return nullptr;
  return guarded([] {
    findMainThread();
    return Reference(PyModule_Create(&definition));
  });
}
