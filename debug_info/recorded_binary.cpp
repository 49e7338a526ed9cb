#include "debug_info/recorded_binary.h"

#include <elfutils/libdwelf.h>

#include <cstdlib>

#include "base/text.h"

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

RecordedBinary::RecordedBinary(const CodeObject& object) {
  if (auto opened = open_recorded(object))
    file = std::move(*opened);
  else
    problem = opened.error();
  if (file) info = DebugInfo::of(*file);
  if (info) return;
  GElf_Word checksum = 0;
  const char* link = file ? dwelf_elf_gnu_debuglink(file->elf(), &checksum) : nullptr;
  for (const fs::path& path : debug_file_candidates(object, link)) {
    auto other = ElfFile::open(path);
    if (!other || (object.build_id.empty() ? other->checksum() != checksum : other->build_id() != object.build_id))
      continue;
    debug_file = std::move(other);
    info = DebugInfo::of(*debug_file);
    if (info) return;
  }
}

}  // namespace cudump
