#include "driver/lsp/Protocol.h"

#include "support/Files.h"
#include "support/Format.h"

#include <llvm/ADT/StringExtras.h>

namespace talus::lsp {
namespace {

constexpr size_t largestHeader = 1 << 16;
constexpr size_t largestMessageInMebibytes = 256;
/// LLVM's parser recurses, and no message of the protocol comes near this.
constexpr int deepestNesting = 200;

bool nestsTooDeeply(std::string_view body) {
  int depth = 0;
  bool isInString = false;
  for (size_t i = 0; i < body.size() && depth <= deepestNesting; ++i) {
    if (body[i] == '"') isInString = !isInString;
    if (isInString)
      i += body[i] == '\\';
    else
      depth += (body[i] == '[' || body[i] == '{') - (body[i] == ']' || body[i] == '}');
  }
  return depth > deepestNesting;
}

json::Value parseBody(std::string_view body) {
  if (nestsTooDeeply(body))
    throw Refusal{ErrorCode::ParseError, format("the message nests more than {} deep", deepestNesting)};
  // Some editors pass on a file's bytes that are not UTF-8. The lexer reports a NUL as just such a byte, and the
  // formatter then leaves the file alone. With U+FFFD in their places, it would write that over them.
  llvm::Expected<json::Value> parsed = json::parse(replaceInvalidBytes(body, "\\u0000"));
  if (!parsed) throw Refusal{ErrorCode::ParseError, "the message is not JSON: " + llvm::toString(parsed.takeError())};
  return std::move(*parsed);
}

std::string framed(json::Object message) {
  message["jsonrpc"] = "2.0";
  std::string body;
  llvm::raw_string_ostream(body) << json::Value(std::move(message));
  return format("Content-Length: {}\r\n\r\n", body.size()) + body;
}

[[noreturn]] void refuseField(llvm::StringRef key, std::string_view kind) {
  throw Refusal{ErrorCode::InvalidParams, format("'{}' must be {}", key.str(), kind)};
}

json::Value toJson(Position position) {
  return json::Object{{"line", position.line}, {"character", position.character}};
}

} // namespace

std::optional<json::Value> MessageReader::next() {
  size_t discarded = std::min(toDiscard, buffer.size() - position);
  toDiscard -= discarded;
  position += discarded;
  if (2 * position >= buffer.size()) buffer.erase(0, std::exchange(position, 0));

  llvm::StringRef unread = llvm::StringRef(buffer).drop_front(position);
  size_t headerEnd = unread.find("\r\n\r\n");
  if (headerEnd == llvm::StringRef::npos) {
    position += unread.size() - std::min(unread.size(), largestHeader);
    return std::nullopt;
  }
  // The last such field counts, since the rest of a message whose length was wrong may stand before it.
  constexpr llvm::StringRef field = "content-length:";
  llvm::StringRef header = unread.take_front(headerEnd), body = unread.drop_front(headerEnd + 4);
  size_t at = header.rfind_insensitive(field), length = 0;
  bool hasLength = at != llvm::StringRef::npos &&
                   !header.drop_front(at + field.size()).split('\r').first.trim().getAsInteger(10, length);
  bool isTooLarge = hasLength && length > largestMessageInMebibytes << 20U;
  if (hasLength && !isTooLarge && body.size() < length) return std::nullopt;
  position += headerEnd + 4;
  if (!hasLength) throw Refusal{ErrorCode::ParseError, "the header has no valid 'Content-Length'"};
  toDiscard = length;
  if (isTooLarge)
    throw Refusal{ErrorCode::ParseError, format("the message is larger than {} MiB", largestMessageInMebibytes)};
  return parseBody(body.take_front(length));
}

std::string response(const json::Value& id, json::Value result) {
  json::Object message{{"id", id}};
  message["result"] = std::move(result);
  return framed(std::move(message));
}

std::string response(const json::Value& id, const Refusal& refusal) {
  json::Object error{{"code", static_cast<int>(refusal.code)}, {"message", toJson(refusal.message)}};
  return framed(json::Object{{"id", id}, {"error", std::move(error)}});
}

std::string notification(std::string_view method, json::Value parameters) {
  return framed(json::Object{{"method", toJson(method)}, {"params", std::move(parameters)}});
}

const json::Object& objectIn(const json::Object& object, llvm::StringRef key) {
  const json::Object* found = object.getObject(key);
  if (!found) refuseField(key, "an object");
  return *found;
}

std::string stringIn(const json::Object& object, llvm::StringRef key) {
  std::optional<llvm::StringRef> found = object.getString(key);
  if (!found) refuseField(key, "a string");
  return found->str();
}

Position positionIn(const json::Object& object, llvm::StringRef key) {
  auto count = [&](llvm::StringRef part) {
    std::optional<double> number = objectIn(object, key).getNumber(part);
    if (!number || *number < 0) refuseField(part, "a number that is not negative");
    return static_cast<size_t>(std::min<double>(*number, UINT32_MAX));
  };
  return {count("line"), count("character")};
}

json::Value toJson(std::string_view text) { return replaceInvalidBytes(text, "\uFFFD"); }

json::Value rangeOf(const Text& text, Span span) {
  return json::Object{{"start", toJson(text.positionOf(span.start))}, {"end", toJson(text.positionOf(span.end))}};
}

json::Value markdown(std::string_view text) { return json::Object{{"kind", "markdown"}, {"value", toJson(text)}}; }

std::string normalFolder(const std::string& folder) {
  std::string real = realPath(folder);
  return real.empty() ? folder : real;
}

std::string pathOfUri(std::string_view uri) {
  llvm::StringRef rest = uri;
  if (!rest.consume_front("file:")) return format("/nonexistent/{}/Untitled.talus", llvm::toHex(rest));
  if (rest.consume_front("//")) rest = rest.drop_until([](char each) { return each == '/'; });
  std::string path;
  for (size_t i = 0; i < rest.size(); ++i) {
    uint8_t byte = 0;
    bool isEscape = rest[i] == '%' && i + 2 < rest.size() && llvm::tryGetHexFromNibbles(rest[i + 1], rest[i + 2], byte);
    path += isEscape ? static_cast<char>(byte) : rest[i];
    i += isEscape ? 2 : 0;
  }
  return joinPath(normalFolder(folderOf(path)), fileNameOf(path));
}

std::string uriOfPath(std::string_view path) {
  std::string uri = "file://";
  for (char each : path)
    uri += llvm::isAlnum(each) || llvm::StringRef("/-._~").contains(each) ? std::string{each}
                                                                          : "%" + llvm::toHex(std::string{each});
  return uri;
}

} // namespace talus::lsp
