#include "modules/extent.h"

#include <elf.h>

#include <algorithm>

#include "modules/format.h"
#include "modules/symbols.h"

namespace cudump::modules {
namespace {

class ExtentFinder {
 public:
  explicit ExtentFinder(size_t (*readable_prefix)(const void*, size_t)) : readable_prefix_(readable_prefix) {}

  Extent find(const char* image) {
    if (format_of(view(image, 4)) == Format::wrapper) {
      add_wrapped(image);
    } else {
      add_bare(image);
    }
    return std::move(extent_);
  }

 private:
  std::string_view view(const char* start, size_t size) const {
    if (!start) return {};
    size = std::min(size, UINTPTR_MAX - reinterpret_cast<uintptr_t>(start));
    return {start, readable_prefix_(start, size)};
  }

  void report(std::string problem) {
    if (extent_.problem.empty()) extent_.problem = std::move(problem);
  }

  void add(std::string_view part) {
    if (part.empty()) return;
    extent_.parts.push_back(part);
    room_ -= part.size();
  }

  void salvage(const char* start, std::string problem, size_t size = magic_size) {
    add(view(start, std::min(size, room_)));
    report(std::move(problem));
  }

  void add_sized(const char* start, uint64_t size, const std::string& what, size_t salvaged_size) {
    const auto declares = [&] { return "the " + what + " declares " + std::to_string(size) + " bytes"; };
    if (size > room_) return salvage(start, declares() + ", past the limit of 2 GiB for an image", salvaged_size);
    const std::string_view bytes = view(start, size);
    add(bytes);
    if (bytes.size() < size) report(declares() + ", but only " + std::to_string(bytes.size()) + " can be read");
  }

  // Where the run of believable entries ends, for a fatbin whose own size is absurd.
  size_t end_of_entries(const char* start) const {
    size_t end = sizeof(FatbinHeader);
    while (const auto entry = read_at<EntryHeader>(view(start + end, sizeof(EntryHeader)))) {
      const uint64_t size = capped_sum(entry->header_size, entry->payload_size);
      if (entry->version != 0x0101 || entry->header_size < sizeof(EntryHeader) || capped_sum(end, size) > room_) {
        break;
      }
      end += size;
    }
    return end;
  }

  void add_fatbin(const char* start) {
    const auto header = read_at<FatbinHeader>(view(start, sizeof(FatbinHeader)));
    if (!header || header->header_size < sizeof(FatbinHeader)) {
      return salvage(start, "the fatbin's header is damaged", sizeof(FatbinHeader));
    }
    const uint64_t size = capped_sum(header->header_size, header->body_size);
    add_sized(start, size, "fatbin", size > room_ ? end_of_entries(start) : 0);
  }

  // The header says where the tables are, and the section table where the rest is.
  void add_elf(const char* start) {
    uint64_t size = 0;
    for (std::string_view known; known.size() == size;) {
      const auto needed = elf_size(known);
      if (!needed) return salvage(start, needed.error());
      if (*needed <= size) break;
      size = *needed;
      if (size > room_) break;
      known = view(start, size);
    }
    add_sized(start, size, "cubin", sizeof(Elf64_Ehdr));
  }

  // Takes a LEB128 number from `start + at`.
  std::optional<uint64_t> take_number_at(const char* start, uint64_t& at) const {
    constexpr size_t longest = 10;
    std::string_view bytes = view(start + at, longest);
    const size_t readable = bytes.size();
    const auto number = take_varint(bytes);
    at += readable - bytes.size();
    return number;
  }

  // A header, then sections up to one with id 0. Each has an id, a length, perhaps an alignment, and its contents.
  void add_tile_ir(const char* start) {
    constexpr size_t header_size = 12;
    constexpr uint8_t aligned_flag = 0x80;
    constexpr size_t most_sections = 256;
    uint64_t at = header_size;
    for (size_t count = 0; count < most_sections && at < room_; ++count) {
      const auto id = read_at<uint8_t>(view(start + at, 1));
      ++at;
      if (id == 0) return add_sized(start, at, "Tile IR", magic_size);
      const auto length = id ? take_number_at(start, at) : std::nullopt;
      const auto alignment =
          length && (*id & aligned_flag) != 0 ? take_number_at(start, at) : std::optional<uint64_t>(1);
      if (!length || !alignment || *alignment == 0 || *alignment > room_) break;
      at = capped_sum(at + (*alignment - at % *alignment) % *alignment, *length);
    }
    salvage(start, "the sections of the Tile IR have no end");
  }

  void add_text(const char* start) {
    constexpr size_t step = 64 << 10;
    for (size_t size = 0; size + step <= room_; size += step) {
      const std::string_view piece = view(start + size, step);
      if (const size_t nul = piece.find('\0'); nul != std::string_view::npos) return add({start, size + nul + 1});
      if (piece.size() < step) {
        add({start, size + piece.size()});
        return report("the text runs into unreadable memory without a NUL");
      }
    }
    salvage(start, "the text is longer than the limit of 2 GiB for an image");
  }

  void add_bare(const char* start) {
    const std::string_view magic = view(start, 4);
    if (magic.empty()) return report("the image's address cannot be read");
    switch (format_of(magic)) {
      case Format::fatbin: return add_fatbin(start);
      case Format::elf: return add_elf(start);
      case Format::ptx: return add_text(start);
      case Format::tile_ir: return add_tile_ir(start);
      case Format::lto_ir: return salvage(start, "LTO IR does not state its size");
      case Format::wrapper: return report("the wrapper points to another wrapper");
      case Format::unknown: return salvage(start, "not PTX, a cubin or a fatbin");
    }
  }

  void add_wrapped(const char* start) {
    const auto wrapper = read_at<Wrapper>(view(start, sizeof(Wrapper)));
    if (!wrapper) return report("the fatbin wrapper is cut short");
    if (wrapper->version != 1 && wrapper->version != 2) {
      report("the fatbin wrapper has the unknown version " + std::to_string(wrapper->version));
    }
    add_bare(wrapper->fatbin);
    if (wrapper->version != 2 || !wrapper->prelink_fatbins) return;
    for (size_t index = 0; index <= max_prelink_fatbins; ++index) {
      const auto fatbin = read_at<const char*>(view(wrapper->prelink_fatbins + index * sizeof(char*), sizeof(char*)));
      if (!fatbin) return report("the wrapper's list of prelink fatbins cannot be read");
      if (!*fatbin) return;
      if (format_of(view(*fatbin, 4)) != Format::fatbin) {
        return report("item " + std::to_string(index) + " of the wrapper's prelink list is not a fatbin");
      }
      if (index < max_prelink_fatbins) add_fatbin(*fatbin);
    }
    report("the wrapper lists more than " + std::to_string(max_prelink_fatbins) + " prelink fatbins");
  }

  size_t (*readable_prefix_)(const void*, size_t);
  size_t room_ = max_image_size;
  Extent extent_;
};

}  // namespace

Extent find_extent(const void* image, size_t (*readable_prefix)(const void*, size_t)) {
  return ExtentFinder(readable_prefix).find(static_cast<const char*>(image));
}

}  // namespace cudump::modules
