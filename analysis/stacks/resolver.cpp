#include "analysis/stacks/resolver.h"

#include <utility>

#include "debug_info/recorded_binary.h"
#include "trace/calls/kernel.h"

namespace cudump {
class Resolver::Binary {
 public:
  Binary(const CodeObject& object, std::vector<std::string>& problems) : binary_(object) {
    // The kernel's vDSO has a name, but never a file.
    if (!binary_.file && !binary_.debug_file && object.path.starts_with('/') && object.names.empty())
      problems.push_back(fmt::format("{} {}, so its frames are shown as offsets", object.path, binary_.problem));
  }

  std::span<const SourcePlace> places_at(uint64_t address) {
    const auto [entry, is_new] = places_.try_emplace(address);
    std::vector<SourcePlace>& places = entry->second;
    if (!is_new) return places;
    if (binary_.info) places = binary_.info->places_at(address);
    if (places.empty()) places.emplace_back();
    // DWARF gives only the bare name of a C++ function that is private to its file.
    std::string& outermost = places.back().function;
    for (ElfFile* file : {binary_.debug_file.get(), binary_.file.get()}) {
      const char* symbol = file && !outermost.starts_with("_Z") ? file->symbol_at(address) : nullptr;
      if (symbol && (outermost.empty() || std::string_view(symbol).starts_with("_Z"))) outermost = symbol;
    }
    for (SourcePlace& place : places) place.function = kernel_signature(place.function);
    return places;
  }

 private:
  RecordedBinary binary_;
  std::unordered_map<uint64_t, std::vector<SourcePlace>> places_;
};

Resolver::Resolver() = default;
Resolver::~Resolver() = default;

std::span<const SourcePlace> Resolver::resolve(const Frame& frame) {
  if (!frame.object) return {};
  Binary*& binary = binary_of_[frame.object];
  if (!binary) {
    auto& shared = binaries_[{frame.object->path, frame.object->build_id, frame.object->stamp}];
    if (!shared) shared = std::make_unique<Binary>(*frame.object, problems_);
    binary = shared.get();
  }
  // The files here may have gained debug information since the run, or may be gone.
  const std::span<const SourcePlace> places = binary->places_at(frame.offset);
  const auto stored = frame.object->names.find(frame.offset);
  return places.front().file.empty() && stored != frame.object->names.end() ? stored->second : places;
}

StackFormat Resolver::format(size_t limit) {
  forget_objects();
  return StackFormat([this](const Frame& frame) { return resolve(frame); }, limit);
}

std::vector<std::string> Resolver::take_problems() { return std::exchange(problems_, {}); }

}  // namespace cudump
