#pragma once

#include <string>
#include <string_view>

namespace talus {

/// A place in a source file. Locations are interned, so they copy and compare as pointers.
///
/// Code of the standard library has no location: whatever it reports is blamed on the user's call.
class Location {
public:
  struct Record;

  Location() = default;
  static Location at(std::string_view file, unsigned line, unsigned column);

  /// This place, once the body of `function` that holds it has been inlined at `call`.
  Location inlinedAt(Location call, std::string_view function) const;

  explicit operator bool() const { return record != nullptr; }
  bool operator==(const Location&) const = default;

  std::string_view file() const;
  unsigned line() const;
  /// Counted in bytes, from 1.
  unsigned column() const;
  /// The call through which this place was inlined, if any, and the function that it called.
  Location caller() const;
  std::string_view inlinedFunction() const;

  /// `FILE:LINE:COLUMN`
  std::string str() const;
  const void* identity() const { return record; }

private:
  explicit Location(const Record* record) : record(record) {}
  const Record* record = nullptr;
};

/// A copy of `text` that lives as long as the process. Equal texts share one address.
std::string_view intern(std::string_view text);

} // namespace talus
