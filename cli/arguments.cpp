#include "cli/arguments.h"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "base/environment.h"

namespace cudump {
namespace {

using Words = std::vector<std::string>;

void print_overview(const std::vector<Command>& commands) {
  fmt::print("Trace the calls that a program makes to the CUDA driver.\n\nUsage: cudump COMMAND [OPTIONS]\n\n");
  for (const Command& command : commands) fmt::print("  {:<10}{}\n", command.name, command.summary);
  fmt::print("\ncudump COMMAND --help describes a command, and cudump --version prints the version.\n");
}

CLI::Option* add_target(CLI::App& parser, const std::string& names, const Target& target, const std::string& help) {
  return std::visit([&](auto* value) { return parser.add_option(names, *value, help); }, target);
}

void add_option(CLI::App& parser, const Option& option) {
  const std::string help = help_of(option);
  if (bool* const* flag = std::get_if<bool*>(&option.target)) {
    if (environment_flag(option.environment)) **flag = true;
    parser.add_flag(option.names, **flag, help);
    return;
  }
  CLI::Option* added = add_target(parser, option.names, option.target, help);
  added->allow_extra_args(false)->envname(option.environment);
  if (!option.bare_value.empty()) added->expected(0, 1)->default_str(option.bare_value);
  added->option_text(option.value_name.empty() ? "VALUE" : option.value_name);
}

// The list is kept from the parser, which would split "[a,b]" and give meanings to "++" and "{}".
Result<> take_remaining(Words remaining, const Positional& list) {
  if (!remaining.empty() && remaining.front() == "--") {
    remaining.erase(remaining.begin());
  } else if (!remaining.empty() && remaining.front().starts_with('-')) {
    return fail("unknown option {}", remaining.front());
  }
  if (remaining.empty() && list.required) return fail("{} is required", list.name);
  *std::get<Words*>(list.target) = std::move(remaining);
  return {};
}

Result<int> parse_and_run(const Command& command, const Words& words) {
  CLI::App parser(command.summary, "cudump " + command.name);
  std::string footer = "Example:\n  " + command.example;
  for (const Option& option : command.options) add_option(parser, option);
  const Positional* list = nullptr;
  for (const Positional& positional : command.positionals) {
    if (std::holds_alternative<Words*>(positional.target)) {
      list = &positional;
      parser.prefix_command();
      footer.insert(0, fmt::format("After the options:\n  {:<28}{}\n\n", "[--] " + list->name + "...", list->help));
    } else {
      add_target(parser, positional.name, positional.target, positional.help)->required(positional.required);
    }
  }
  parser.footer(footer);

  Result<> parsed;
  try {
    parser.parse(Words(words.rbegin(), words.rend()));
    if (list != nullptr) parsed = take_remaining(parser.remaining(), *list);
  } catch (const CLI::CallForHelp&) {
    std::string help = parser.help();
    if (list != nullptr) help.insert(help.find('\n', help.find("[OPTIONS]")), " [--] " + list->name + "...");
    fmt::print("{}", help);
    return 0;
  } catch (const CLI::ParseError& error) {
    parsed = fail("{}", error.what());
  }
  if (!parsed) return fail("{} (see cudump {} --help)", parsed.error(), command.name);
  return command.run();
}

}  // namespace

Result<int> dispatch(const std::vector<Command>& commands, const Words& words) {
  if (words.empty()) return fail("a command is required (see cudump --help)");
  const std::string& name = words.front();
  if (name == "--help" || name == "-h" || name == "help") {
    print_overview(commands);
    return 0;
  }
  if (name == "--version") {
    fmt::print("cudump {}\n", CUDUMP_VERSION);
    return 0;
  }
  if (name == "--reference") {
    return reference(commands, words.size() > 1 ? words[1] : "").map([](const std::string& text) {
      fmt::print("{}", text);
      return 0;
    });
  }
  for (const Command& command : commands) {
    if (command.name == name) return parse_and_run(command, {words.begin() + 1, words.end()});
  }
  return fail("unknown command {} (see cudump --help)", name);
}

}  // namespace cudump
