// What a TOML file or a plug-in is read into.
#pragma once

#include <functional>

#include "formatters/user/argument_key.h"
#include "formatters/user/layout.h"
#include "trace/calls/call.h"

namespace cudump {

// Writes the value to show instead, or nothing to pass.
using Style = std::function<Result<>(Encoder& out, const Call& call, const Value& value)>;

struct ArgumentRule {
  std::string origin;  // FILE:LINE
  ArgumentKey key;
  Style style;  // empty: hide
  bool is_of_plugin = false;
};

struct ParameterRule {
  std::string origin;
  std::string kernel;  // a glob
  size_t index = 0;
  LayoutPtr layout;
};

// In the order that they were written.
struct Rules {
  std::vector<ArgumentRule> arguments;
  std::vector<ParameterRule> parameters;

  Result<> add(const std::string& origin, std::string_view key_text, Style style, Schemas schemas) {
    const auto key = ArgumentKey::parse(key_text);
    const auto checked = key.and_then([&](const ArgumentKey& parsed) { return parsed.check(schemas); });
    if (!checked) return fail("{}: {}", origin, checked.error());
    arguments.push_back({origin, *key, std::move(style)});
    return {};
  }
};

Result<> read_toml_file(const std::filesystem::path& path, Schemas schemas, Rules& rules);
// The plug-in stays loaded.
Result<> load_plugin(const std::filesystem::path& path, Schemas schemas, Rules& rules);

// These change integers, also those in a list or an in/out pair, and leave other values alone.
Style hex_style();
Style size_style();
// `kind` is enumeration or flags.
Style named_style(Kind kind, Type names);

}  // namespace cudump
