#pragma once

#include "backend/host/CInterface.h"
#include "ir/Builder.h"
#include "ir/Module.h"

namespace talus::host {

/// Emits the TIL that moves values between the host's memory and Talus, for one thunk. Addresses are `Int`s.
class Marshal {
public:
  explicit Marshal(Module& module) : module(module) {}

  /// Reads the argument that starts at a slot of the frame. Its arrays of scalars are lent: they are Talus arrays that
  /// point into the caller's memory, with no copy.
  Value* readArgument(Builder& builder, Type type, Value* slot, const std::string& name);
  /// Writes a result to the address in a slot of the frame, unless that is null.
  void writeResult(Builder& builder, Value* value, Value* slot);
  /// Does that for each output, but fills the caller's own arrays where the address has `bufferMark`.
  void writeResultsOrFill(Builder& builder, const std::vector<Port>& ports, ValueSpan values, Value* firstSlot);
  /// Consumes the lent arrays without freeing them, since their memory is the caller's. Emit it last: while a use of an
  /// array is still to come, `ownership` gives a copy to any code that would change or free it.
  void forgetLentArrays(Builder& builder);

private:
  Value* read(Builder& builder, Type type, Value* address, bool mayLend);
  void checkCompressedRows(Builder& builder, const Values& fields);
  Value* readCase(Builder& builder, Type type, Value* address);
  Value* readEnum(Builder& builder, Type type, Value* address);
  Value* readExtent(Builder& builder, Value* address);
  Value* readTensor(Builder& builder, Type type, Value* address, bool mayLend);
  Value* readElements(Builder& builder, Type element, Value* address, Value* count, bool mayLend);
  Value* readPointer(Builder& builder, Value* address);
  void write(Builder& builder, Value* value, Value* address);
  void writeCase(Builder& builder, Value* value, Value* address);
  /// Copies the elements into a new block that the caller will own, and gives its address.
  Value* writeElements(Builder& builder, Value* array);
  void checkBuffer(Builder& builder, Value* value, Value* address);
  void fillBuffer(Builder& builder, Value* value, Value* address);
  void require(Builder& builder, Value* condition, std::string_view fault, ValueSpan details = {});
  /// Calls `talus_host_VERB_TYPE`, and gives its result if it has one.
  Value* callRuntime(Builder& builder, std::string_view verb, Type subject, const Values& arguments);

  Module& module;
  std::string argumentName;
  Values lent;
};

Value* offsetBy(Builder& builder, Value* address, int64_t bytes);

} // namespace talus::host
