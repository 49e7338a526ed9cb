#pragma once

#include <deque>
#include <set>

#include "formatters/user/rules.h"

namespace cudump {

// The overrides of --formatters: see docs/override.md. They change values, so every rendering of a call follows.
class UserFormatters {
 public:
  // Each file is TOML or a plug-in. A name must be known to this build or to one of `processes`.
  static Result<std::unique_ptr<UserFormatters>> load(const std::vector<std::string>& files,
                                                      std::span<const Process* const> processes = {});

  // The new values live until the next apply(). For one thread at a time.
  void apply(Call& call);
  bool is_empty() const { return rules_.parameters.empty() && rules_.arguments.empty(); }
  // Overrides that could not be applied, each once.
  std::vector<std::string> take_problems() { return std::exchange(problems_, {}); }
  // After the last call: the kernel globs that matched nothing become problems.
  void report_unused();

 private:
  using ArgumentRules = std::vector<const ArgumentRule*>;  // the strongest first

  const std::map<size_t, ArgumentRules>& rules_of(const Function& function);
  const std::map<size_t, const ParameterRule*>& rules_of(const Kernel& kernel);
  void write_typed(Encoder& out, const Process& process, const Value& value);
  void write_parameters(Encoder& out, const Kernel& kernel, const Value& value);
  // `depth` counts the fields of the rules' keys that have been followed.
  void write_styled(Encoder& out, const Call& call, const Value& value, const ArgumentRules& rules, size_t depth);
  void report(const std::string& origin, const std::string& problem);

  Rules rules_;
  std::unordered_map<const Function*, std::map<size_t, ArgumentRules>> by_function_;
  std::unordered_map<const Kernel*, std::map<size_t, const ParameterRule*>> by_kernel_;
  std::deque<std::string> arena_;
  std::set<std::string> matched_globs_, reported_origins_;
  std::vector<std::string> problems_;
};

}  // namespace cudump
