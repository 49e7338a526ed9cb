// Why the driver refused a call.
#include <set>

#include "analysis/calls/launch_text.h"
#include "analysis/check/explain/explain.h"
#include "base/text.h"
#include "modules/entries.h"
#include "modules/symbols.h"
#include "modules/unpack.h"
#include "trace/read/blob_reader.h"

namespace cudump::check {
namespace {

// The hash of the image that a call loads, or that its kernel is from.
std::string image_in(const Call& call) {
  for (const Value& argument : call.arguments) {
    if (argument.kind == Kind::image) return std::string(argument.at(2).body);
    const Kernel* const kernel = call.process->kernel_of(argument);
    if (kernel && !kernel->image.empty()) return kernel->image;
  }
  return {};
}

// Code is loaded lazily, so the call that fails may only name a module or library.
std::string image_behind(Run& run, const Call& call) {
  std::string hash = image_in(call);
  if (!hash.empty()) return hash;
  std::set<uint64_t> handles;
  for (const Value& argument : call.arguments)
    for_each_handle(argument, [&](const Value& handle) { handles.insert(handle.bits); });
  read_again(run, *call.process, call.seq, [&](const Call& earlier) {
    const auto is_named = [&](const Value& value) {
      return value.kind == Kind::handle && handles.contains(value.bits);
    };
    const bool has_image = std::ranges::count(earlier.arguments, Kind::image, &Value::kind) != 0;
    if (has_image && std::ranges::any_of(earlier.arguments, is_named)) hash = image_in(earlier);
  });
  return hash;
}

// From CUDA 11, PTX's major version is four behind. CUDA 12.6 brought no new one.
std::string newest_ptx_of(int major, int minor) {
  return fmt::format("{}.{}", major - 4, major == 12 && minor >= 6 ? minor - 1 : minor);
}

std::string setup_value(const Process& process, const std::string& key) {
  const auto found = process.setup.find(key);
  return found == process.setup.end() ? "" : printable(found->second);
}

std::string too_new_text(const Process& process, std::string_view image) {
  std::string text = "The PTX is newer than the driver";
  for (const modules::Entry& entry : modules::list_entries(image).entries) {
    if (entry.format != modules::Format::ptx) continue;
    const auto unpacked = modules::unpack(entry);
    if (!unpacked) continue;
    text += ": it has version " + printable(modules::ptx_version(unpacked->bytes));
    break;
  }
  const int version = parse_number<int>(setup_value(process, "driver version")).value_or(0);
  const int major = version / 1000, minor = version % 1000 / 10;
  if (major >= 11)
    text += fmt::format(". The driver is that of CUDA {}.{}, and takes up to {}", major, minor,
                        newest_ptx_of(major, minor));
  return text + ".";
}

std::string no_binary_text(const Process& process, std::string_view image) {
  const std::string capability = setup_value(process, capability_key);
  std::string text = "The module has no code for this GPU";
  if (!capability.empty()) text += ", of compute capability " + capability;
  std::set<std::string> targets;
  for (const modules::Entry& entry : modules::list_entries(image).entries)
    if (!entry.target().empty())
      targets.insert(entry.target() + (entry.format == modules::Format::ptx ? " (PTX)" : ""));
  if (!targets.empty()) text += fmt::format(". It was built for {}", fmt::join(targets, ", "));
  return text + ".";
}

}  // namespace

std::vector<std::string> reasons_for(Run& run, const Call& call) {
  if (!call.failed()) return {};
  std::vector<std::string> reasons;
  const std::string parent = setup_value(*call.process, forked_key);
  EffectReader().for_each(call, [&](const ResolvedEffect& effect) {
    if (effect.verb == Verb::lacks_context && !parent.empty())
      reasons.push_back(fmt::format(
          "This process is a fork of {}, which had called cuInit. Such a child cannot use CUDA: spawn it instead.",
          parent));
    if (effect.verb != Verb::lacks_code) return;
    const FileBytes image = load_blob(run.files(), image_behind(run, call)).value_or(FileBytes{});
    reasons.push_back((effect.has_kind("binary") ? no_binary_text : too_new_text)(*call.process, image.bytes));
  });
  std::ranges::move(logged_reasons(call), std::back_inserter(reasons));
  return reasons;
}

}  // namespace cudump::check
