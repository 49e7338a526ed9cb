#include "trace/calls/python_stack.h"

#include <algorithm>

namespace cudump {
namespace {

bool is_installed_file(std::string_view file) {
  constexpr std::array<std::string_view, 7> marks{"/site-packages/", "/dist-packages/", "/lib/python3",
                                                  "/lib64/python3",  "/torchinductor_", "<frozen ",
                                                  "<eval_with_key>"};
  return std::ranges::any_of(marks, [&](std::string_view mark) { return file.find(mark) != std::string_view::npos; });
}

// Ids count from 1 in the order of their definitions, unless some of those are lost.
std::optional<Value> numbered_definition(const Process& process, std::string_view what, uint64_t id) {
  const std::span<const std::string> all = process.definitions(what);
  const auto id_of = [](const std::string& bytes) { return decode(bytes).find("id").bits; };
  const auto found = std::ranges::lower_bound(all, id, {}, id_of);
  return found != all.end() && id_of(*found) == id ? std::optional(decode(*found)) : std::nullopt;
}

}  // namespace

const PythonCode* PythonStackTable::Known::code(const Process& process, uint64_t id) {
  if (const auto known = codes.find(id); known != codes.end()) return &known->second;
  const std::optional<Value> definition = numbered_definition(process, python_code_definition, id);
  if (!definition) return nullptr;
  const std::string file(definition->find("file").body);
  codes[id] = {file, std::string(definition->find("name").body), is_installed_file(file)};
  return &codes[id];
}

const PythonStack* PythonStackTable::Known::stack(const Process& process, uint64_t id, bool is_caller) {
  if (const auto known = stacks.find(id); known != stacks.end()) return &known->second;
  const std::optional<Value> definition = numbered_definition(process, python_stack_definition, id);
  if (!definition) return nullptr;
  const Value caller = definition->find("autograd");
  PythonStack read{.cut = definition->find("cut").bits != 0, .is_of_autograd = caller.kind != Kind::null};
  if (caller.bits != 0 && !is_caller) read.backward = stack(process, caller.bits, true);

  std::vector<uint64_t> numbers;
  for_each_child(definition->find("frames"), [&](const Value& number) { numbers.push_back(number.bits); });
  for (size_t at = 0; at + 1 < std::min(numbers.size(), 2 * most_python_frames); at += 2)
    if (const PythonCode* found = code(process, numbers[at]))
      read.frames.push_back({found, static_cast<int>(numbers[at + 1] & INT32_MAX)});
  return &stacks.try_emplace(id, std::move(read)).first->second;
}

const PythonStack* PythonStackTable::of(const Process& process, uint64_t id) {
  return id == 0 ? nullptr : processes_[&process].stack(process, id, false);
}

}  // namespace cudump
