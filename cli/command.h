// How a command describes itself. Only arguments.cpp includes the argument parser, which is slow to compile.
//
//   Command show_command() {
//     const auto settings = std::make_shared<Settings>();
//     return {.name = "show",
//             .summary = "Print a trace",
//             .example = "cudump show trace --json",
//             .options = {{"--json", &settings->json, "One JSON object a line"}},
//             .positionals = {{"TRACE", &settings->trace, "A folder made by cudump run"}},
//             .run = [settings] { return show(*settings); }};
//   }
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "base/result.h"

namespace cudump {

// Where an argument is stored. It must live as long as the command: let `run` own it. A bool makes a flag.
using Target = std::variant<bool*, std::string*, std::int64_t*, std::vector<std::string>*>;

struct Option {
  std::string names;  // "--json" or "-o,--output"
  Target target;      // A list takes one value each time the option is given.
  std::string help;
  std::string value_name = {};   // "DIR", for --help
  std::string environment = {};  // The variable that gives the default. A flag is on unless it is empty or "0".
  std::string bare_value = {};   // With one, the option's value may be left out.
};

struct Positional {
  std::string name;
  Target target;  // A list takes all that remains, even words that look like options.
  std::string help;
  bool required = true;
};

struct Command {
  std::string name;
  std::string summary;
  std::string example;
  std::vector<Option> options = {};
  std::vector<Positional> positionals = {};
  // Gives the exit status. An error is printed as "cudump: cause" and exits with exit_trouble.
  std::function<Result<int>()> run;
};

inline constexpr int exit_trouble = 2;

// Prints "cudump: text" on stderr as one line, with control characters escaped.
void print_notice(const std::string& text);

// Each is defined in the file of its name, and listed in main.cpp.
Command check_command();
Command diff_command();
Command doctor_command();
Command export_command();
Command hold_command();
Command modules_command();
Command pack_command();
Command reduce_command();
Command replay_command();
Command resume_command();  // in hold.cpp
Command run_command();
Command show_command();
Command stats_command();
Command why_command();

}  // namespace cudump
