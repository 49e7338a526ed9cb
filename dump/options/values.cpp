#include "dump/options/values.h"

#include <algorithm>
#include <span>

#include "base/text.h"

namespace cudump {
namespace {

bool parse_when(std::string_view text, Injection& injection) {
  injection.first = take_number(text).value_or(0);
  if (text.empty())
    injection.last = injection.first;
  else if (take_prefix(text, ".."))
    injection.last = parse_number(text).value_or(0);
  else if (text != "+")
    return false;
  return injection.first != 0 && injection.last >= injection.first;
}

Result<int> error_code(std::string_view name, Injection& injection, const Schema& schema) {
  const bool is_number = parse_number<int>(name).has_value();
  int code = parse_number<int>(name).value_or(0);
  const Type* first_status = nullptr;
  bool known = is_number;
  injection.spared.clear();
  for (const Function& function : schema.functions) {
    if (function.result.kind != Kind::enumeration || function.name.starts_with('{') ||
        !injection.functions.matches(function.name, function.family))
      continue;
    const Type* status = schema.type(function.result.type);
    if (!first_status) first_status = status;
    if (is_number || !status) continue;
    if (const auto found = std::ranges::find(status->enumerators, name, &Enumerator::name);
        found != status->enumerators.end()) {
      code = static_cast<int>(found->value);
      known = true;
    } else {
      injection.spared.push_back(function.name);
    }
  }
  if (!first_status)
    return fail("no function that returns an error code matches {}", injection.functions.globs.front());
  if (!known) return fail("\"{}\" is no {}", name, first_status->name);
  if (code == 0) return fail("success cannot be injected: the call's outputs would be unwritten");
  return code;
}

Result<Injection> parse_injection(std::string_view text, const Schema& schema) {
  const std::vector<std::string_view> parts = split(text, ':');
  if (parts.size() < 2) return fail("write GLOB:error=NAME, and :when=N if not every call is to fail");
  Injection injection{{{std::string(parts[0])}}};
  for (std::string_view part : std::span(parts).subspan(1)) {
    if (take_prefix(part, "error=")) {
      const Result<int> code = error_code(part, injection, schema);
      if (!code) return tl::unexpected(code.error());
      injection.error = *code;
    } else if (!take_prefix(part, "when=")) {
      return fail("\"{}\" is neither error= nor when=", part);
    } else if (!parse_when(part, injection)) {
      return fail("when= takes N, N+ or N..M, counting from 1");
    }
  }
  if (injection.error == 0) return fail("it has no error=");
  return injection;
}

}  // namespace

Result<uint64_t> parse_size(std::string_view text) {
  std::string_view rest = text;
  const std::optional<double> given = take_number<double>(rest);
  double number = given.value_or(0);
  take_prefix(rest, " ");
  const size_t unit =
      rest.empty() ? std::string_view::npos : std::string_view("kmgt").find(static_cast<char>(rest[0] | 0x20));
  if (unit != std::string_view::npos) {
    number *= static_cast<double>(uint64_t{1} << (10 * (unit + 1)));
    rest.remove_prefix(1);
    take_prefix(rest, "i");
  }
  const bool ends_well = rest.empty() || rest == "B" || rest == "b";
  if (!given || !ends_well || !(number < 1e18))
    return fail("\"{}\" is no size: write one like 500M or 2G", printable(text));
  if (number < smallest_size_limit) return fail("a size of {} is too small: the least is 1M", printable(text));
  return static_cast<uint64_t>(number);
}

Result<ComputeCapability> ComputeCapability::parse(std::string_view text) {
  std::string_view rest = text;
  const int major = parse_number<int>(take_until(rest, '.')).value_or(0);
  const ComputeCapability parsed{major, parse_number<int>(rest).value_or(-1)};
  if (parsed.major < 1 || parsed.minor < 0)
    return fail("\"{}\" is no compute capability: write one like 8.0", printable(text));
  return parsed;
}

Result<FunctionGlobs> FunctionGlobs::parse(std::string_view list) {
  FunctionGlobs parsed;
  for (const std::string_view part : split(list, ','))
    for (const std::string_view glob : split(part, ' ')) parsed.globs.emplace_back(glob);
  return parsed;
}

bool FunctionGlobs::matches(const std::string& name, const std::string& family) const {
  return std::any_of(globs.begin(), globs.end(),
                     [&](const std::string& glob) { return glob_matches(glob, name) || glob_matches(glob, family); });
}

bool Injection::applies_to(const std::string& name, const std::string& family) const {
  return functions.matches(name, family) && std::ranges::find(spared, name) == spared.end();
}

Result<std::vector<Injection>> Injection::parse(std::string_view list, const Schema& schema) {
  std::vector<Injection> injections;
  for (const std::string_view text : split(list, ',')) {
    auto injection = parse_injection(text, schema);
    if (!injection) return fail("cannot inject {}: {}", printable(text), printable(injection.error()));
    injections.push_back(std::move(*injection));
  }
  if (injections.size() > most) return fail("there are more than {} injections", most);
  return injections;
}

}  // namespace cudump
