#include "passes/autodiff/Reruns.h"

#include "ir/RuntimeFunctions.h"

namespace talus::autodiff {

Value* Reruns::record(Builder before, Builder after) const {
  callRuntime(module, before, RuntimeFunction::BeginRecording);
  return callRuntime(module, after, RuntimeFunction::EndRecording).front();
}

Values Reruns::rerun(Builder& builder, Value* recording, FunctionRef<Values()> emit) const {
  callRuntime(module, builder, RuntimeFunction::BeginRerun, {recording});
  Values results = emit();
  callRuntime(module, builder, RuntimeFunction::EndRerun);
  return results;
}

Value* Reruns::position(Builder& builder) const {
  return callRuntime(module, builder, RuntimeFunction::JournalPosition).front();
}

void Reruns::seek(Builder& builder, Value* position) const {
  callRuntime(module, builder, RuntimeFunction::JournalSeek, {position});
}

} // namespace talus::autodiff
