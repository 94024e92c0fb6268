// All that is known of module files in earlier formats. What these functions give is in today's terms.
#pragma once

#include "ir/text/Spelled.h"

#include <Module_generated.h>

namespace talus::serialization::format1 {

/// The word for a type's kind, or nothing if the number stood for none.
std::string_view typeKindOf(const schema::Type& record);
/// The number that stood for a kind, if there was one.
std::optional<uint8_t> numberOfTypeKind(std::string_view kind);

/// Completes the spelling of an instruction, for `upgradeSpelling`.
void addAttributes(const schema::Inst& record, SpelledOperation& spelled);

/// A file of this format does not record the layouts that it used, but they can only be those of release 0.1.
/// Nothing for a type that its library did not have.
std::string_view libraryLayoutOf(std::string_view typeName);

} // namespace talus::serialization::format1
