#include "cli/launch/library_options.h"

#include <algorithm>
#include <cstdlib>

#include "base/environment.h"
#include "dump/options/options.h"
#include "trace/calls/stack.h"

namespace cudump {
namespace {

// The driver may have functions that the headers lack, so a glob that matches nothing is no error.
void warn_of_idle_globs(const RecordingOptions& options) {
  std::vector<std::string> globs = options.stacks.globs;
  std::erase(globs, stacks_of_failures);
  for (const FunctionGlobs* more : {&options.skip, &options.only})
    globs.insert(globs.begin(), more->globs.begin(), more->globs.end());
  if (globs.empty()) return;
  const Schema schema = schema_with(options.apis);
  for (const std::string& glob : globs) {
    const auto matches = [&](const Function& function) {
      return FunctionGlobs{{glob}}.matches(function.name, function.family);
    };
    if (!glob.starts_with('{') && std::ranges::none_of(schema.functions, matches))
      print_notice(fmt::format("warning: {} matches no declared function", glob));
  }
}

std::string joined(const RecordingOption& option, const std::vector<std::string>& texts) {
  if (texts.empty()) return environment_text(option.variable);
  return option.separator == 0 ? texts.back() : fmt::format("{}", fmt::join(texts, {&option.separator, 1}));
}

}  // namespace

void export_text(const char* variable, const std::string& value) {
  if (value.empty())
    unsetenv(variable);
  else
    setenv(variable, value.c_str(), 1);
}

LibraryOptions::LibraryOptions() : given_(recording_options().size()) {}

void LibraryOptions::add_to(std::vector<Option>& options) {
  for (size_t index = 0; index < given_.size(); ++index) {
    const RecordingOption& option = recording_options()[index];
    if (option.value_name)
      options.push_back(
          {option.name, &given_[index].texts, fmt::format("{} [{}]", option.help, option.variable), option.value_name});
    else
      options.push_back({option.name, &given_[index].flag, option.help, "", option.variable});
  }
}

void LibraryOptions::clear_variables() {
  for (const RecordingOption& option : recording_options()) unsetenv(option.variable);
}

Result<> LibraryOptions::export_all() const {
  RecordingOptions options;
  for (size_t index = 0; index < given_.size(); ++index) {
    const RecordingOption& option = recording_options()[index];
    const std::string value = option.value_name ? joined(option, given_[index].texts) : given_[index].flag ? "1" : "";
    const Result<> set = value.empty() ? Result<>() : option.set(options, value);
    if (!set) return fail("{}: {}", option.name, set.error());
    export_text(option.variable, value);
  }
  warn_of_idle_globs(options);
  if (!options.captures.empty() && options.no_modules)
    return fail("--capture needs the modules that --no-modules leaves out");
  return {};
}

}  // namespace cudump
