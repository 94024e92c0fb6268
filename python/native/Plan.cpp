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

/// Most copies are of one scalar.
void copy(const char* from, char* to, int64_t bytes) {
  if (bytes == 8)
    std::memcpy(to, from, 8);
  else
    std::copy_n(from, bytes, to);
}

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
  for (Shape& result : std::span(shapes).subspan(operandCount))
    for (int64_t& stride : result.strides) stride /= result.narrowing == Narrowing::None ? 1 : 2;
  described.attribute("steps").forEach([&](const Reference& step) {
    std::vector<int64_t> words = step.toIntegers();
    auto action = static_cast<Action>(words[0]);
    (action == Action::PointInside ? once
     : action < Action::Follow     ? before
                                   : after)
        .push_back({action, words[1], words[2], words[3], words[4], words[5]});
  });
  described.attribute("complaints").forEach([&](const Reference& text) { complaints.push_back(bytesOf(text)); });
  described.attribute("outputs").forEach([&](const Reference& output) {
    Layout layout(output.attribute("type"));
    if (layout.holdsBlocks()) outputs.emplace_back(std::move(layout), output.attribute("place").toSize());
  });
}

/// One run through the batch.
class Plan::Walk {
public:
  Walk(const Plan& plan, std::span<char* const> buffers)
      : plan(plan), room((plan.image.size() + 7) / 8 + plan.levelCount + buffers.size() + plan.batch.size()),
        frame(reinterpret_cast<char*>(std::ranges::copy(buffers, reinterpret_cast<char**>(room.data())).out)),
        items(reinterpret_cast<char**>(room.data()), buffers.size()), position(std::span(room).last(plan.batch.size())),
        levels(reinterpret_cast<char**>(position.data()) - plan.levelCount) {
    levels[0] = static_cast<char*>(std::memcpy(frame, plan.image.data(), plan.image.size()));
    for (const Step& step : plan.once) at<char*>(frame + step.place) = frame + step.offset;
  }

  /// Gives why it failed, or nothing.
  std::string run() {
    if (plan.skipsFirst && !moveOn()) return {};
    putOperands();
    const char* stop = nullptr;
    if (plan.library.repeat) {
      auto advanceWalk = [](void* walk) { return static_cast<Walk*>(walk)->advance(); };
      stop = plan.library.repeat(plan.index, frame, advanceWalk, this);
    } else {
      do stop = plan.library.run(plan.index, frame);
      while (!stop && advance());
    }
    if (Interruptible::isRequested()) return "interrupted";
    return stop ? stop : fault.empty() ? "" : plan.function + ": " + fault;
  }

private:
  bool advance() {
    bool isRight = takeResults();
    for (const auto& [layout, place] : plan.outputs) layout.release(frame + place);
    if (!isRight || !moveOn() || Interruptible::isRequested()) return false;
    putOperands();
    return true;
  }

  bool moveOn() {
    for (size_t axis = position.size(); axis-- > 0;) {
      bool wraps = ++position[axis] == plan.batch[axis];
      int64_t steps = wraps ? 1 - plan.batch[axis] : 1;
      for (size_t i = 0; i < items.size(); ++i) items[i] += plan.shapes[i].strides[axis] * steps;
      if (!wraps) return true;
      position[axis] = 0;
    }
    return false;
  }

  void putOperands() {
    for (const Step& step : plan.before) {
      char* source = items[step.subject] + step.offset;
      if (step.action == Action::CopyOperand)
        copy(source, frame + step.place, step.bytes);
      else
        at<char*>(frame + step.place) = source;
    }
  }

  bool takeResults() {
    for (const Step& step : plan.after) {
      char* source = levels[step.level] + step.place;
      if (step.action == Action::Follow) {
        levels[step.level + 1] = at<char*>(source);
      } else if (step.action == Action::Expect) {
        if (at<int64_t>(source) != step.offset) return complain(plan.complaints[step.subject], at<int64_t>(source));
      } else if (plan.shapes[step.subject].narrowing == Narrowing::None) {
        copy(source, items[step.subject] + step.offset, step.bytes);
      } else if (!narrow(step, source)) {
        return false;
      }
    }
    return true;
  }

  bool narrow(const Step& step, char* source) {
    char* result = items[step.subject] + step.offset / 2;
    int64_t count = step.bytes / 8;
    if (plan.shapes[step.subject].narrowing == Narrowing::Floats) {
      convert<double, float>(source, result, count);
      return true;
    }
    for (int64_t number : std::span(reinterpret_cast<int64_t*>(source), static_cast<size_t>(count)))
      if (!std::in_range<int32_t>(number))
        return complain("its result {} does not fit 32 bits; set 'jax_enable_x64'", number);
    convert<int64_t, int32_t>(source, result, count);
    return true;
  }

  [[gnu::cold]] bool complain(std::string_view text, int64_t number) {
    fault = std::string(text).replace(text.find("{}"), 2, std::to_string(number));
    return false;
  }

  const Plan& plan;
  /// One block for `items`, the frame, `levels` and `position`, in that order.
  std::vector<int64_t> room;
  char* frame;
  /// Where the current item lies in each buffer.
  std::span<char*> items;
  std::span<int64_t> position;
  char** levels;
  std::string fault;
};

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
  message = Walk(*this, wide).run();
  return message.empty() ? nullptr : message.c_str();
} catch (const std::bad_alloc&) {
  return "out of memory";
}

} // namespace talus::python
