#pragma once

#include <string>

namespace talus::driver {

/// A line on standard error that says how far a build has come, if that is a terminal.
class Progress {
public:
  explicit Progress(size_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { erase(); }

  void show(const std::string& moduleName);
  void advance() { ++done; }
  /// Erases the progress line, and writes `text` to standard error.
  void print(std::string_view text);

private:
  void erase();

  size_t total;
  size_t done = 0;
  bool isEnabled;
  bool isShown = false;
};

} // namespace talus::driver
