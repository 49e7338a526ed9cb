#include "cli/arguments.h"

namespace cudump {
namespace {

using Commands = std::vector<Command>;

std::string replaced(std::string_view text, char letter, std::string_view with) {
  std::string out;
  for (const char& each : text) out += each == letter ? with : std::string_view(&each, 1);
  return out;
}

bool is_flag(const Option& option) { return std::holds_alternative<bool*>(option.target); }

bool takes_the_rest(const Positional& positional) {
  return std::holds_alternative<std::vector<std::string>*>(positional.target);
}

std::string spelling(const Option& option) {
  return replaced(option.names, ',', ", ") + (is_flag(option) ? "" : " " + option.value_name);
}

std::string usage(const Command& command) {
  std::string text = fmt::format("cudump {} [OPTIONS]", command.name);
  for (const Positional& positional : command.positionals)
    text += takes_the_rest(positional) ? fmt::format(" -- {}...", positional.name)
            : positional.required      ? " " + positional.name
                                       : fmt::format(" [{}]", positional.name);
  return text;
}

std::string man_page(const Commands& commands) {
  const auto roff = [](const std::string& text) {
    return "\\&" + replaced(replaced(replaced(text, '\\', "\\e"), '-', "\\-"), '\'', "\\(aq");
  };
  std::string out = fmt::format(R"(.TH CUDUMP 1 "" "cudump {}"
.SH NAME
cudump \- trace the calls that a program makes to the CUDA driver
.SH SYNOPSIS
.B cudump
.I COMMAND
[\fIOPTIONS\fR]
.SH DESCRIPTION
Records the driver calls of an unchanged program, and reads, compares and checks the traces.
A variable in brackets stands in for its option.
Trouble exits with 2, and \fBrun\fR exits as its program does.
.SH COMMANDS
)",
                                CUDUMP_VERSION);
  for (const Command& command : commands) {
    out += fmt::format(".SS {}\n{}.\n", roff(usage(command)), roff(command.summary));
    for (const Positional& positional : command.positionals)
      out += fmt::format(".TP\n.I {}\n{}\n", positional.name, roff(positional.help));
    for (const Option& option : command.options)
      out += fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(spelling(option)), roff(help_of(option)));
    out += fmt::format(".PP\nExample:\n.EX\n{}\n.EE\n", roff(command.example));
  }
  return out + ".SH SEE ALSO\nThe manual, in share/doc/cudump of the installation.\n";
}

std::string markdown(const Commands& commands) {
  std::string out;
  for (const Command& command : commands) {
    out += fmt::format("\n## `{}`\n\n{}.\n\n| Option | Meaning |\n|---|---|\n", usage(command), command.summary);
    for (const Option& option : command.options)
      out +=
          fmt::format("| `{}` | {} |\n", replaced(spelling(option), '|', "\\|"), replaced(help_of(option), '|', "\\|"));
  }
  return out;
}

// Where nothing is offered, bash completes file names.
std::string bash_completion(const Commands& commands) {
  std::string names, cases;
  for (const Command& command : commands) {
    std::string options;
    for (const Option& option : command.options) options += replaced(option.names, ',', " ") + ' ';
    names += command.name + ' ';
    cases += fmt::format("    {}) words='{}--help' ;;\n", command.name, options);
  }
  return fmt::format(R"script(# shellcheck shell=bash
_cudump() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} words='' at
  COMPREPLY=()
  for ((at = 2; at < COMP_CWORD; at++)); do
    [[ ${{COMP_WORDS[at]}} == -- ]] || continue
    if ((at + 1 == COMP_CWORD)); then mapfile -t COMPREPLY < <(compgen -c -- "$current"); fi
    return
  done
  if ((COMP_CWORD == 1)); then
    words='{}--help --version'
  elif [[ $current == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _cudump cudump
)script",
                     names, cases);
}

}  // namespace

std::string help_of(const Option& option) {
  return option.environment.empty() ? option.help : fmt::format("{} [{}]", option.help, option.environment);
}

Result<std::string> reference(const Commands& commands, std::string_view form) {
  if (form == "man") return man_page(commands);
  if (form == "markdown") return markdown(commands);
  if (form == "bash") return bash_completion(commands);
  return fail("--reference takes man, markdown or bash, not \"{}\"", form);
}

}  // namespace cudump
