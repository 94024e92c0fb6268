#include "Xla.h"

#include "XlaAbi.h"

#include <algorithm>
#include <deque>
#include <mutex>

namespace talus::python {
namespace {

std::mutex plansMutex;

std::deque<Plan>& plans() {
  static auto& all = *new std::deque<Plan>;
  return all;
}

const Plan* findPlan(const xla::Attributes& attributes) {
  if (attributes.count != 1) return nullptr;
  auto number = *static_cast<const uint64_t*>(attributes.items[0]->value);
  std::lock_guard lock(plansMutex);
  return number < plans().size() ? &plans()[number] : nullptr;
}

void* errorFor(const xla::Call& call, const char* message) {
  xla::ErrorRequest request{{sizeof request, nullptr}, message, xla::ErrorRequest::invalidArgument};
  return call.api->createError(&request);
}

void* handle(xla::Call* call) {
  if (xla::Extension* extension = call->preamble.extension; extension && extension->kind == xla::MetadataQuery::kind) {
    // Versions 0.1 and 0.2 agree in all that is used here.
    xla::Metadata& answer = *reinterpret_cast<xla::MetadataQuery*>(extension)->answer;
    answer.version = {{sizeof(xla::Version), nullptr}, 0, call->api ? std::min(call->api->version.minor, 2) : 2};
    answer.traits = 0;
    return nullptr;
  }
  const Plan* plan = findPlan(call->attributes);
  std::vector<char*> buffers;
  buffers.reserve(static_cast<size_t>(call->operands.count + call->results.count));
  for (const xla::Buffers* side : {&call->operands, &call->results})
    for (int64_t i = 0; i < side->count; ++i) buffers.push_back(side->items[i]->data);
  if (!plan || plan->bufferCount() != buffers.size())
    return errorFor(*call, "this call of Talus was traced in another process; trace it again");
  const Interruptible interruptible(plan->library);
  std::string message;
  const char* failure = plan->run(buffers, message);
  return failure ? errorFor(*call, failure) : nullptr;
}

} // namespace

size_t keepForXla(Plan plan) {
  std::lock_guard lock(plansMutex);
  plans().push_back(std::move(plan));
  return plans().size() - 1;
}

void* addressOfXlaHandler() { return reinterpret_cast<void*>(handle); }

} // namespace talus::python
