// The options of `run` that only the library acts on. They reach it as environment variables.
#pragma once

#include "cli/command.h"

namespace cudump {

class LibraryOptions {
 public:
  LibraryOptions();

  void add_to(std::vector<Option>& options);
  // Checks each value, whether given or inherited, and sets its variable.
  Result<> export_all() const;
  static void clear_variables();

 private:
  struct Given {
    bool flag = false;
    std::vector<std::string> texts;
  };
  std::vector<Given> given_;
};

// An empty value unsets the variable.
void export_text(const char* variable, const std::string& value);
inline void export_flag(const char* variable, bool on) { export_text(variable, on ? "1" : ""); }

}  // namespace cudump
