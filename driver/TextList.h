// Lists of arbitrary texts as bytes, for the cache, the objects and the pipes between processes. Each text is
// its length, a colon and its bytes: {"ab", ""} is `2:ab0:`.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace talus::driver {

using TextList = std::vector<std::string>;

std::string encodeList(const TextList& texts);
/// Empty if the bytes are not a whole list.
TextList decodeList(std::string_view bytes);

void appendText(std::string& bytes, std::string_view text);
/// Removes the first text from `bytes`, if all of it is there.
std::optional<std::string_view> takeView(std::string_view& bytes);

} // namespace talus::driver
