#include "Plan.h"

#include <algorithm>
#include <cstring>

namespace talus::python {
namespace {

std::string bytesOf(const Reference& object) {
  char* data = nullptr;
  Py_ssize_t count = 0;
  if (PyBytes_AsStringAndSize(object.get(), &data, &count) != 0) throw PythonError();
  return {data, static_cast<size_t>(count)};
}

template <class From, class To> void convert(const char* from, char* to, int64_t count) {
  std::transform(reinterpret_cast<const From*>(from), reinterpret_cast<const From*>(from) + count,
                 reinterpret_cast<To*>(to), [](From number) { return static_cast<To>(number); });
}

template <class T> T& at(char* address) { return *reinterpret_cast<T*>(address); }

} // namespace

Plan::Plan(const Reference& described)
    : library(described.attribute("entry").attribute("library")),
      index(described.attribute("entry").attribute("index").toSize()),
      function(bytesOf(described.attribute("entry").attribute("function").attribute("encode").call())),
      image(bytesOf(Reference(PyBytes_FromObject(described.attribute("image").get())))),
      batch(described.attribute("batch").toIntegers()),
      operandCount(static_cast<size_t>(described.attribute("operand_count").toSize())),
      levelCount(static_cast<size_t>(described.attribute("level_count").toSize())),
      skipsFirst(described.attribute("skips_first").toSize() != 0) {
  described.attribute("buffers").forEach([&](const Reference& buffer) {
    shapes.push_back({static_cast<Narrowing>(buffer.attribute("narrowing").toSize()), buffer.attribute("size").toSize(),
                      buffer.attribute("strides").toIntegers()});
  });
  described.attribute("steps").forEach([&](const Reference& step) {
    std::vector<int64_t> words = step.toIntegers();
    auto action = static_cast<Action>(words[0]);
    (action < Action::Follow ? before : after).push_back({action, words[1], words[2], words[3], words[4], words[5]});
  });
  described.attribute("complaints").forEach([&](const Reference& text) { complaints.push_back(bytesOf(text)); });
  described.attribute("outputs").forEach([&](const Reference& output) {
    outputs.emplace_back(output.attribute("type"), output.attribute("place").toSize());
  });
}

std::string Plan::takeResults(std::span<char*> levels, std::span<char* const> buffers,
                              std::span<const int64_t> offsets) const {
  for (const Step& step : after) {
    char* source = levels[step.level] + step.place;
    if (step.action == Action::Follow) {
      levels[step.level + 1] = at<char*>(source);
    } else if (step.action == Action::Expect) {
      if (at<int64_t>(source) == step.offset) continue;
      std::string complaint = complaints[step.subject];
      return complaint.replace(complaint.find("{}"), 2, std::to_string(at<int64_t>(source)));
    } else {
      char* result = buffers[step.subject];
      int64_t offset = offsets[step.subject] + step.offset;
      int64_t count = step.bytes / 8;
      switch (shapes[step.subject].narrowing) {
      case Narrowing::None: std::copy_n(source, step.bytes, result + offset); break;
      case Narrowing::Floats: convert<double, float>(source, result + offset / 2, count); break;
      case Narrowing::Integers:
        for (int64_t number : std::span(&at<int64_t>(source), static_cast<size_t>(count)))
          if (!std::in_range<int32_t>(number))
            return "its result " + std::to_string(number) + " does not fit 32 bits; set 'jax_enable_x64'";
        convert<int64_t, int32_t>(source, result + offset / 2, count);
        break;
      }
    }
  }
  return {};
}

bool Plan::runBatch(std::span<char* const> buffers, std::string& message) const {
  // One block holds the frame, the pointers that `Follow` sets, the offset in each buffer, and the place in the batch.
  size_t imageWords = (image.size() + 7) / 8;
  std::vector<int64_t> room(imageWords + levelCount + buffers.size() + batch.size());
  char* frame = static_cast<char*>(std::memcpy(room.data(), image.data(), image.size()));
  std::span levels(reinterpret_cast<char**>(room.data() + imageWords), levelCount);
  std::span offsets = std::span(room).subspan(imageWords + levelCount, buffers.size());
  std::span position = std::span(room).last(batch.size());
  levels[0] = frame;

  auto advance = [&] {
    for (size_t axis = batch.size(); axis-- > 0;) {
      bool wraps = ++position[axis] == batch[axis];
      for (size_t i = 0; i < offsets.size(); ++i) offsets[i] += shapes[i].strides[axis] * (wraps ? 1 - batch[axis] : 1);
      if (!wraps) return true;
      position[axis] = 0;
    }
    return false;
  };
  if (skipsFirst && !advance()) return true;
  do {
    for (const Step& step : before) {
      char* source = (step.action == Action::PointInside ? frame : buffers[step.subject] + offsets[step.subject]);
      if (step.action == Action::CopyOperand)
        std::memcpy(frame + step.place, source + step.offset, step.bytes);
      else
        at<char*>(frame + step.place) = source + step.offset;
    }
    if (const char* stop = Interruptible::isRequested() ? "interrupted" : library.run(index, frame)) {
      message = Interruptible::isRequested() ? "interrupted" : stop;
      return false;
    }
    std::string fault = takeResults(levels, buffers, offsets);
    for (const auto& [layout, place] : outputs) layout.release(frame + place);
    if (!fault.empty()) {
      message = function + ": " + fault;
      return false;
    }
  } while (advance());
  return true;
}

const char* Plan::run(std::span<char* const> buffers, std::string& message) const noexcept try {
  if (std::ranges::count(batch, 0) != 0) return nullptr;
  std::vector<char*> wide(buffers.begin(), buffers.end());
  std::forward_list<std::vector<char>> copies;
  for (size_t i = 0; i < operandCount; ++i) {
    if (shapes[i].narrowing == Narrowing::None) continue;
    wide[i] = copies.emplace_front(shapes[i].bytes).data();
    auto widen = shapes[i].narrowing == Narrowing::Floats ? convert<float, double> : convert<int32_t, int64_t>;
    widen(buffers[i], wide[i], shapes[i].bytes / 8);
  }
  return runBatch(wide, message) ? nullptr : message.c_str();
} catch (const std::bad_alloc&) {
  return "out of memory";
}

} // namespace talus::python
