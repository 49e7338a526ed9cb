#pragma once

#include <deque>
#include <set>

#include "formatters/user/rules.h"

namespace cudump {

// The overrides of --formatters, over the layouts that a trace has itself: see docs/override.md. They change values, so
// every rendering of a call follows.
class UserFormatters {
 public:
  // Each file is TOML or a plug-in. A name must be known to this build or to one of `processes`.
  static Result<std::unique_ptr<UserFormatters>> load(const std::vector<std::string>& files,
                                                      std::span<const Process* const> processes = {});

  // For the parameters that no file has a layout for. It is asked once for each kernel, by its id.
  using LayoutSource = std::function<KernelLayouts(const Process&, uint64_t kernel)>;
  void fall_back_on(LayoutSource source) { fallback_ = std::move(source); }

  // The new values live until the next apply(). For one thread at a time.
  void apply(Call& call);
  bool changes_parameters() const { return fallback_ || !rules_.parameters.empty(); }
  // Such overrides may make different things of equal calls.
  bool changes_arguments() const { return !rules_.arguments.empty(); }
  // Overrides that could not be applied, or only in part, each once.
  const std::vector<std::string>& problems() const { return problems_; }
  std::vector<std::string> take_problems() { return std::exchange(problems_, {}); }
  // After the last call: the kernel globs that matched nothing become problems.
  void report_unused();

 private:
  using ArgumentRules = std::vector<const ArgumentRule*>;  // the strongest first

  enum class Layouts : uint8_t { of_files, all };

  Value keep(const std::function<void(Encoder&)>& write);
  void lay_out(Call& call, Layouts which);
  const std::map<size_t, ArgumentRules>& rules_of(const Function& function);
  // Empty if all its parameters stay as they are.
  const KernelLayouts& layouts_of(const Process& process, const Value& parameters, Layouts which);
  void override_layout(KernelLayouts& layouts, const Kernel& kernel, const ParameterRule& rule);
  bool has_layouts(const Process& process, const Value& value, Layouts which);
  void write_typed(Encoder& out, const Process& process, const Value& value, Layouts which);
  void write_parameters(Encoder& out, const Process& process, const Value& value, Layouts which);
  // `depth` counts the fields of the rules' keys that have been followed.
  void write_styled(Encoder& out, const Call& call, const Value& value, const ArgumentRules& rules, size_t depth);
  void report(const std::string& origin, const std::string& problem);

  Rules rules_;
  LayoutSource fallback_;
  std::unordered_map<const Function*, std::map<size_t, ArgumentRules>> by_function_;
  // With its count of parameters, since a running program defines a kernel again once it knows them.
  std::map<std::tuple<const Kernel*, size_t, Layouts>, KernelLayouts> by_kernel_;
  std::deque<std::string> arena_;
  std::set<std::string> matched_globs_, reported_origins_;
  std::vector<std::string> problems_;
};

}  // namespace cudump
