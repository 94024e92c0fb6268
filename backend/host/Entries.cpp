#include "backend/codegen/Codegen.h"
#include "backend/host/CInterface.h"
#include "backend/host/CTypes.h"
#include "driver/TextList.h"

namespace talus::host {
namespace {

using driver::join;
using driver::TextList;

std::string llvmString(std::string_view text) {
  std::string quoted = "\"";
  for (char letter : text) {
    auto byte = static_cast<unsigned char>(letter);
    if (byte >= ' ' && byte < 0x7F && letter != '"' && letter != '\\') {
      quoted += letter;
    } else {
      quoted += {'\\', "0123456789ABCDEF"[byte / 16], "0123456789ABCDEF"[byte % 16]};
    }
  }
  return quoted + "\"";
}

std::string global(std::string_view symbol) { return "@" + llvmString(symbol); }

std::string_view firstSlotType(Type type) {
  if (type.isFloat()) return type.is(TypeKind::Double) ? "double" : "float";
  if (type.is(TypeKind::Bool)) return "i8";
  return type.is(TypeKind::Int) || shapeOf(type) == Shape::Enum ? "i64" : "ptr";
}

std::string entryFunction(const Entry& entry, const std::string& thunk) {
  TextList slots;
  for (const Port& input : entry.inputs) {
    slots.emplace_back(firstSlotType(input.type));
    slots.insert(slots.end(), extentNames(input.type).size(), "i64");
  }
  slots.insert(slots.end(), entry.outputs.size(), "ptr");
  std::string body = format("  %frame = alloca [{} x i64]\n", slots.size());
  for (size_t i = 0; i < slots.size(); ++i) {
    slots[i] += format(" %argument{}", i);
    body += format("  %slot{} = getelementptr i64, ptr %frame, i64 {}\n  store {}, ptr %slot{}\n", i, i, slots[i], i);
  }
  return format(R"(define i32 {}({}) uwtable {
{}  %status = call i32 @host.run(ptr {}, ptr %frame)
  ret i32 %status
}
)",
                global(entry.symbol), join(slots, ", "), body, thunk);
}

/// Its holes are the module's start, and the names of the three functions that every library has.
constexpr std::string_view sharedPart = R"(
declare ptr @talus_host_call(ptr, ptr, ptr)
@host.module = internal global { ptr, ptr } { ptr {}, ptr null }
@host.error = internal thread_local global ptr null

define internal i32 @host.run(ptr %thunk, ptr %frame) noinline uwtable {
  %message = call ptr @talus_host_call(ptr @host.module, ptr %thunk, ptr %frame)
  store ptr %message, ptr @host.error
  %stopped = icmp ne ptr %message, null
  %status = zext i1 %stopped to i32
  ret i32 %status
}

define ptr {}() {
  %message = load ptr, ptr @host.error
  ret ptr %message
}

define ptr {}() {
  ret ptr @host.description
}

define ptr {}(i64 %index, ptr %frame) uwtable {
  %place = getelementptr ptr, ptr @host.thunks, i64 %index
  %thunk = load ptr, ptr %place
  %message = call ptr @talus_host_call(ptr @host.module, ptr %thunk, ptr %frame)
  ret ptr %message
}
)";

} // namespace

std::string printEntries(const CInterface& interface) {
  std::string text =
      format(sharedPart, global(startSymbol(interface.thunkModule())), global(interface.prefix + "_last_error"),
             global(interface.prefix + "_talus_description"), global(interface.prefix + "_talus_call"));
  TextList thunks;
  for (const Export& exported : interface.exports)
    for (const Entry& entry : exported.entries) {
      std::string thunk = global(interface.thunkSymbol(entry));
      text += entryFunction(entry, thunk);
      thunks.push_back("ptr " + thunk);
    }
  std::string description = printDescription(interface) + '\0';
  text += format("@host.description = internal constant [{} x i8] c{}\n", description.size(), llvmString(description));
  return text + format("@host.thunks = internal constant [{} x ptr] [{}]\n", thunks.size(), join(thunks, ", "));
}

} // namespace talus::host
