#include "driver/TextList.h"

#include <charconv>

namespace talus::driver {

void appendText(std::string& bytes, std::string_view text) {
  bytes.append(std::to_string(text.size())).append(":").append(text);
}

std::optional<std::string_view> takeView(std::string_view& bytes) {
  size_t size = 0;
  auto [end, error] = std::from_chars(bytes.data(), bytes.data() + bytes.size(), size);
  std::string_view rest = bytes.substr(static_cast<size_t>(end - bytes.data()));
  if (error != std::errc() || !rest.starts_with(':') || rest.size() - 1 < size) return std::nullopt;
  bytes = rest.substr(1 + size);
  return rest.substr(1, size);
}

std::string encodeList(const TextList& texts) {
  std::string bytes;
  for (const std::string& text : texts) appendText(bytes, text);
  return bytes;
}

TextList decodeList(std::string_view bytes) {
  TextList texts;
  while (std::optional<std::string_view> text = takeView(bytes)) texts.emplace_back(*text);
  return bytes.empty() ? texts : TextList();
}

} // namespace talus::driver
