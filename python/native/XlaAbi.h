// The part of the binary interface of XLA's foreign functions that a handler needs, so that the build needs no jaxlib.
// XLA only ever adds fields at the ends of its structures. test/python/xla-abi.test compares these with jaxlib's.
#pragma once

#include <cstddef>
#include <cstdint>

namespace talus::python::xla {

struct Extension {
  size_t size;
  int kind;
  Extension* next;
};

/// How most structures start.
struct Preamble {
  size_t size;
  Extension* extension;
};

struct Version {
  Preamble preamble;
  int major;
  int minor;
};

struct Metadata {
  size_t size;
  Version version;
  uint32_t traits;
};

/// With this in its frame, a call asks only for the handler's version.
struct MetadataQuery {
  static constexpr int kind = 1;
  Extension extension;
  Metadata* answer;
};

struct ErrorRequest {
  static constexpr int invalidArgument = 3;
  Preamble preamble;
  const char* message;
  int code;
};

struct Api {
  Preamble preamble;
  Version version;
  const void* internal;
  void* (*createError)(ErrorRequest*);
};

struct Buffer {
  Preamble preamble;
  int elementType;
  char* data;
};

struct Buffers {
  Preamble preamble;
  int64_t count;
  const int* kinds;
  Buffer** items;
};

struct Scalar {
  int type;
  const void* value;
};

struct Attributes {
  Preamble preamble;
  int64_t count;
  const int* kinds;
  const void* names;
  Scalar** items;
};

struct Call {
  Preamble preamble;
  const Api* api;
  void* context;
  int stage;
  Buffers operands;
  Buffers results;
  Attributes attributes;
};

} // namespace talus::python::xla
