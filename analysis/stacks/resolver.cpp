#include "analysis/stacks/resolver.h"

#include <elfutils/libdwelf.h>

#include <cstdlib>
#include <utility>

#include "analysis/stacks/debug_info.h"
#include "base/text.h"
#include "trace/calls/kernel.h"

namespace cudump {
namespace {

namespace fs = std::filesystem;

// Where a separate debug file may be. `link` is the name that the binary gives it, if any.
std::vector<fs::path> debug_file_candidates(const CodeObject& object, const char* link) {
  std::vector<fs::path> candidates;
  const fs::path folder = fs::path(object.path).parent_path();
  if (link) candidates = {folder / link, folder / ".debug" / link};
  std::string id;
  id += hex_digits(object.build_id);
  const char* chosen = std::getenv("CUDUMP_DEBUG_DIRS");
  const std::string roots = fmt::format("{}:/usr/lib/debug", chosen ? chosen : "");
  for (const fs::path root : split(roots, ':')) {
    if (!id.empty()) candidates.push_back(root / fmt::format(".build-id/{}/{}.debug", id.substr(0, 2), id.substr(2)));
    if (link) candidates.push_back(root / folder.relative_path() / link);
  }
  return candidates;
}

Result<std::unique_ptr<ElfFile>> open_recorded(const CodeObject& object) {
  auto file = ElfFile::open(object.path);
  if (!file) return fail("is missing or unreadable");
  if (file->build_id() != object.build_id) return fail("has another build id than the one that was recorded");
  if (object.build_id.empty() && (object.stamp.empty() || file_stamp(object.path) != object.stamp))
    return fail("has no build id, and has changed since it was recorded");
  return file;
}

}  // namespace

class Resolver::Binary {
 public:
  Binary(const CodeObject& object, std::vector<std::string>& problems) {
    auto opened = open_recorded(object);
    if (opened) file_ = std::move(*opened);
    if (file_) info_ = DebugInfo::of(*file_);
    if (!info_) find_debug_file(object);
    // The kernel's vDSO has a name, but never a file.
    if (!opened && !debug_file_ && object.path.starts_with('/') && object.names.empty())
      problems.push_back(fmt::format("{} {}, so its frames are shown as offsets", object.path, opened.error()));
  }

  std::span<const SourcePlace> places_at(uint64_t address) {
    const auto [entry, is_new] = places_.try_emplace(address);
    std::vector<SourcePlace>& places = entry->second;
    if (!is_new) return places;
    if (info_) places = info_->places_at(address);
    if (places.empty()) places.emplace_back();
    // DWARF gives only the bare name of a C++ function that is private to its file.
    std::string& outermost = places.back().function;
    for (ElfFile* file : {debug_file_.get(), file_.get()}) {
      const char* symbol = file && !outermost.starts_with("_Z") ? file->symbol_at(address) : nullptr;
      if (symbol && (outermost.empty() || std::string_view(symbol).starts_with("_Z"))) outermost = symbol;
    }
    for (SourcePlace& place : places) place.function = kernel_signature(place.function);
    return places;
  }

 private:
  void find_debug_file(const CodeObject& object) {
    GElf_Word checksum = 0;
    const char* link = file_ ? dwelf_elf_gnu_debuglink(file_->elf(), &checksum) : nullptr;
    for (const fs::path& path : debug_file_candidates(object, link)) {
      auto file = ElfFile::open(path);
      if (!file || (object.build_id.empty() ? file->checksum() != checksum : file->build_id() != object.build_id))
        continue;
      debug_file_ = std::move(file);
      info_ = DebugInfo::of(*debug_file_);
      if (info_) return;
    }
  }

  std::unique_ptr<ElfFile> file_, debug_file_;
  std::unique_ptr<DebugInfo> info_;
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
