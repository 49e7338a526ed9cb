#include "trace/calls/stack.h"

#include <elf.h>
#include <sys/stat.h>

#include "base/result.h"

namespace cudump {
namespace {

template <class Visit>
void read_on(const Process& process, std::string_view what, size_t& read, const Visit& visit) {
  const std::span<const std::string> all = process.definitions(what);
  for (; read < all.size(); ++read) visit(decode(all[read]));
}

}  // namespace

void CodeObject::write(Encoder& out) const {
  out.key("path").string(path);
  out.key("bias").unsigned_int(bias);
  out.key("build_id").blob(Kind::bytes, build_id);
  if (!stamp.empty()) out.key("stamp").text(stamp);
}

void StackTable::Known::catch_up(const Process& process) {
  read_on(process, "object", objects_read, [&](const Value& definition) {
    const auto text = [&](std::string_view key) { return std::string(definition.find(key).body); };
    objects.try_emplace(definition.find("id").bits,
                        CodeObject{text("path"), text("build_id"), text("stamp"), definition.find("bias").bits});
  });
  read_on(process, "stack", stacks_read, [&](const Value& definition) {
    Stack stack{.cut = definition.find("cut").bits != 0};
    for_each_child(definition.find("frames"), [&](const Value& pair) {
      const auto object = objects.find(pair.at(0).bits);
      if (stack.frames.size() == most_frames)
        stack.cut = true;
      else
        stack.frames.push_back({object == objects.end() ? nullptr : &object->second, pair.at(1).bits});
    });
    stacks.try_emplace(definition.find("id").bits, std::move(stack));
  });
}

const Stack* StackTable::of(const Call& call) {
  const uint64_t id = call.tag(stack_tag);
  if (id == 0) return nullptr;
  Known& known = processes_[call.process];
  if (!known.stacks.contains(id)) known.catch_up(*call.process);
  const auto found = known.stacks.find(id);
  return found == known.stacks.end() ? nullptr : &found->second;
}

std::string_view build_id_in(std::string_view notes, size_t alignment) {
  const size_t step = alignment == 8 ? 8 : 4;
  const auto aligned = [&](size_t size) { return (size + step - 1) & ~(step - 1); };
  constexpr std::string_view owner(ELF_NOTE_GNU, sizeof ELF_NOTE_GNU);
  while (notes.size() >= sizeof(Elf64_Nhdr)) {
    const auto head = load<Elf64_Nhdr>(&notes.front());
    const size_t body = aligned(sizeof head + head.n_namesz);
    if (body + head.n_descsz > notes.size()) break;
    if (head.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof head, head.n_namesz) == owner)
      return notes.substr(body, head.n_descsz);
    notes.remove_prefix(std::min(notes.size(), aligned(body + head.n_descsz)));
  }
  return {};
}

std::string file_stamp(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return {};
  return fmt::format("{} {}.{:09}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

}  // namespace cudump
