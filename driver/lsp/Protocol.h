// The Language Server Protocol's messages: JSON-RPC, each after a `Content-Length` header.
#pragma once

#include "driver/lsp/Text.h"

#include <llvm/Support/JSON.h>

namespace talus::lsp {

namespace json = llvm::json;

enum class ErrorCode : int32_t {
  ParseError = -32700,
  InvalidRequest = -32600,
  MethodNotFound = -32601,
  InvalidParams = -32602,
  InternalError = -32603,
  ServerNotInitialized = -32002,
  RequestCancelled = -32800,
  RequestFailed = -32803,
};

/// Thrown in place of an answer.
struct Refusal {
  ErrorCode code;
  std::string message;
};

/// Cuts a stream of bytes into messages.
class MessageReader {
public:
  void append(std::string_view bytes) { buffer += bytes; }
  /// Nothing until a whole message has come. Throws a `Refusal` for one that is malformed, which it then leaves behind.
  std::optional<json::Value> next();

private:
  std::string buffer;
  /// Where the unread bytes start.
  size_t position = 0;
  /// How much is still to come of a message that is too large.
  size_t toDiscard = 0;
};

// These give whole messages, with their headers.
std::string response(const json::Value& id, json::Value result);
std::string response(const json::Value& id, const Refusal& refusal);
std::string notification(std::string_view method, json::Value parameters);

// These read a field that must be there, and throw a `Refusal` if it is not.
const json::Object& objectIn(const json::Object& object, llvm::StringRef key);
std::string stringIn(const json::Object& object, llvm::StringRef key);
Position positionIn(const json::Object& object, llvm::StringRef key);

/// A JSON string that owns its text, with U+FFFD for bytes that are not UTF-8.
json::Value toJson(std::string_view text);
json::Value rangeOf(const Text& text, Span span);
json::Value markdown(std::string_view text);

/// The real path of a folder that exists, so that a file has one path however it is reached.
std::string normalFolder(const std::string& folder);
/// With a normal folder. A buffer that is no file gets one in a folder that does not exist.
std::string pathOfUri(std::string_view uri);
std::string uriOfPath(std::string_view path);

} // namespace talus::lsp
