#include "trace/calls/stack.h"

#include <elf.h>
#include <sys/stat.h>

#include <set>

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

void StackTable::Known::catch_up_on_objects(const Process& process) {
  read_on(process, "object", objects_read, [&](const Value& definition) {
    const auto text = [&](std::string_view key) { return std::string(definition.find(key).body); };
    objects.try_emplace(definition.find("id").bits,
                        CodeObject{text("path"), text("build_id"), text("stamp"), definition.find("bias").bits});
  });
}

void StackTable::Known::catch_up(const Process& process) {
  catch_up_on_objects(process);
  read_on(process, names_definition, names_read, [&](const Value& definition) {
    const auto object = objects.find(definition.find("object").bits);
    if (object == objects.end()) return;
    std::vector<SourcePlace> places;
    for_each_child(definition.find("places"), [&](const Value& place) {
      const auto line = static_cast<int>(place.at(2).bits & INT32_MAX);
      places.push_back({std::string(place.at(0).body), std::string(place.at(1).body), line});
    });
    object->second.names[definition.find("offset").bits] = std::move(places);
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

const CodeObject* StackTable::object(const Process& process, uint64_t id) {
  Known& known = processes_[&process];
  known.catch_up_on_objects(process);
  const auto found = known.objects.find(id);
  return found == known.objects.end() ? nullptr : &found->second;
}

std::vector<std::pair<uint64_t, Frame>> StackTable::frames_of(const Process& process) {
  Known& known = processes_[&process];
  known.catch_up(process);
  std::map<const CodeObject*, std::set<uint64_t>> offsets;
  for (const auto& [id, stack] : known.stacks)
    for (const Frame& frame : stack.frames) offsets[frame.object].insert(frame.offset);
  std::vector<std::pair<uint64_t, Frame>> frames;
  for (const auto& [id, object] : known.objects)
    for (const uint64_t offset : offsets[&object]) frames.emplace_back(id, Frame{&object, offset});
  return frames;
}

void write_frame_names(Encoder& out, uint64_t object, uint64_t offset, std::span<const SourcePlace> places) {
  out.key("object").unsigned_int(object);
  out.key("offset").unsigned_int(offset);
  const auto list = out.key("places").open(Kind::list);
  for (const SourcePlace& place : places) {
    const auto parts = out.open(Kind::list);
    out.string(place.function);
    out.string(place.file);
    out.unsigned_int(place.line);
    out.close(parts);
  }
  out.close(list);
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
