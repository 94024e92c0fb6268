#include "runtime/Stop.h"

#include "runtime/CallChain.h"
#include "runtime/Runtime.h"
#include "runtime/Thread.h"
#include "runtime/io/NumberText.h"

#include <cstdarg>
#include <cstdio>
#include <utility>

namespace talus::runtime {
namespace {

std::string describeNextDetail(DetailKind kind, va_list& details) {
  switch (kind) {
  case DetailKind::Int: return std::to_string(va_arg(details, int64_t));
  case DetailKind::Bool: return va_arg(details, int64_t) ? "true" : "false";
  case DetailKind::Double: return describe(va_arg(details, double));
  case DetailKind::Float: return describe(static_cast<float>(va_arg(details, double)));
  case DetailKind::String: break;
  }
  const char* text = va_arg(details, const char*);
  return std::string(std::string_view(text, va_arg(details, int64_t)));
}

std::string traceStop() {
  const StopTracer* tracer = stopTracer;
  if (!tracer) return "";
  std::fflush(stdout);
  tracer->haltDebugger();
  return tracer->describeCalls();
}

[[noreturn]] void throwStop(Site site, std::string_view cause, std::string_view calls) {
  throw Stop{(site ? std::string(site) + ": " : std::string()).append(cause).append(calls), std::nullopt};
}

thread_local std::string callsOfOverflow;

} // namespace

void stopAt(Site site, std::string_view cause) { throwStop(site, cause, traceStop()); }

void noteStackOverflow() {
  if (stopTracer) callsOfOverflow = traceStop();
}

void stop(std::string_view cause) { stopAt(currentThread().site, cause); }

void talus_stop(Site site, const char* message, const char* detailKinds, ...) {
  va_list details;
  va_start(details, detailKinds);
  std::string cause;
  std::string_view rest = message;
  for (size_t hole = 0; *detailKinds && (hole = rest.find("{}")) != std::string_view::npos; ++detailKinds) {
    cause.append(rest.substr(0, hole)).append(describeNextDetail(static_cast<DetailKind>(*detailKinds), details));
    rest.remove_prefix(hole + 2);
  }
  va_end(details);
  stopAt(site, cause.append(rest));
}

void talus_exit(const int64_t* status) {
  constexpr int64_t highest = 255;
  const std::string number = std::to_string(*status);
  if (*status < 0 || *status > highest) stop("'exit' needs a status from 0 to 255, but was given " + number);
  const Site site = currentThread().site;
  throw Stop{(site ? std::string(site) + ": " : "") + "'exit(" + number + ")' was called", static_cast<int>(*status)};
}

void stopForStack(Site site) {
  // The generated functions that free values are the only ones that pass no site.
  throwStop(site,
            site ? "stack overflow: the recursion is too deep"
                 : "stack overflow: a struct or a closure is nested too deeply to be freed",
            std::exchange(callsOfOverflow, {}));
}

void talus_stop_index(Site site, int64_t index, int64_t count) {
  stopAt(site, "index " + std::to_string(index) + " is out of range for a count of " + std::to_string(count));
}

} // namespace talus::runtime
