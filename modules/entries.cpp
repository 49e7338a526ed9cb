#include "modules/entries.h"

#include <algorithm>

#include "base/numbers.h"
#include "modules/symbols.h"

namespace cudump::modules {
namespace {

Entry damaged(std::string_view bytes, std::string problem) {
  return {.unpacked_size = bytes.size(), .payload = bytes, .problem = std::move(problem)};
}

Entry bare_entry(std::string_view blob) {
  Entry entry{.format = format_of(blob), .unpacked_size = blob.size(), .payload = blob};
  if (entry.format == Format::elf) {
    entry.architecture = cubin_architecture(blob);
    entry.suffix = cubin_suffix(blob);
    entry.has_debug_info = cubin_has_debug_info(blob);
  } else if (entry.format == Format::ptx && is_ptx(blob)) {
    std::string_view target = ptx_target(blob);
    entry.architecture = take_number<uint32_t>(target).value_or(0);
    if (target.ends_with('a') || target.ends_with('f')) entry.suffix = target.back();
  } else if (entry.format != Format::lto_ir && entry.format != Format::tile_ir) {
    return damaged(blob, "not PTX, a cubin or a fatbin");
  }
  return entry;
}

Format entry_format(uint16_t kind) {
  switch (kind) {
    case EntryHeader::ptx_kind: return Format::ptx;
    case EntryHeader::elf_kind: return Format::elf;
    case EntryHeader::lto_ir_kind: return Format::lto_ir;
    case EntryHeader::tile_ir_kind: return Format::tile_ir;
    default: return Format::unknown;
  }
}

Packing entry_packing(uint64_t flags) {
  if (flags & EntryHeader::obfuscated_flag) return Packing::obfuscated;
  if (flags & EntryHeader::zstd_flag) return Packing::zstd;
  return (flags & EntryHeader::lz4_flag) ? Packing::lz4 : Packing::plain;
}

void describe_code(const EntryHeader& header, Entry& entry) {
  entry.format = entry_format(header.kind);
  entry.architecture = static_cast<int>(header.architecture & INT32_MAX);
  if (header.flags & EntryHeader::specific_flag) entry.suffix = 'a';
  if (header.flags & EntryHeader::family_flag) entry.suffix = 'f';
  entry.has_debug_info = entry.format == Format::elf && (header.flags & EntryHeader::debug_flag) != 0;
}

Entry fatbin_entry(const EntryHeader& header, std::string_view bytes) {
  Entry entry{
      .packing = entry_packing(header.flags),
      .unpacked_size = header.payload_size,
      .payload = bytes.substr(header.header_size),
      .source_name = slice(bytes.substr(0, header.header_size), header.name_offset, header.name_size).value_or("")};
  describe_code(header, entry);
  if (entry.packing == Packing::lz4 || entry.packing == Packing::zstd) {
    entry.unpacked_size = header.unpacked_size;
    entry.payload = entry.payload.substr(0, header.compressed_size);  // Both codecs reject the padding.
  }
  return entry;
}

void add_entries(const EntryHeader& header, std::string_view bytes, Contents& contents) {
  // Each is unpacked with all the others.
  constexpr uint32_t most_joined = 256;
  const Entry whole = fatbin_entry(header, bytes);
  const std::string_view table = bytes.substr(0, header.header_size).substr(sizeof header);
  const uint32_t count = header.kind == EntryHeader::joined_kind ? read_at<uint32_t>(table).value_or(0) : 0;
  const auto headers = slice(table, 2 * sizeof count, count * sizeof header);
  if (count == 0 || count > most_joined || !headers) return contents.entries.push_back(whole);
  for (size_t at = 0; at < headers->size(); at += sizeof header) {
    const auto part = load<EntryHeader>(&(*headers)[at]);
    Entry& entry = contents.entries.emplace_back(whole);
    describe_code(part, entry);
    entry.part_start = part.header_size;
    entry.part_size = part.payload_size;
  }
}

// Takes the bytes before the next fatbin off `rest`.
void skip_damage(std::string_view& rest, std::string problem, Contents& contents) {
  const std::string_view bytes = rest.substr(0, rest.find(FatbinHeader::signature));
  contents.entries.push_back(damaged(bytes, std::move(problem)));
  rest.remove_prefix(bytes.size());
}

void take_fatbin(std::string_view& rest, Contents& contents) {
  const auto header = read_at<FatbinHeader>(rest);
  if (!header || header->header_size < sizeof(FatbinHeader) || header->header_size > rest.size()) {
    const std::string_view bytes = rest.substr(0, rest.find(FatbinHeader::signature, 1));
    contents.entries.push_back(damaged(bytes, "the fatbin's header is damaged"));
    return rest.remove_prefix(bytes.size());
  }
  ++contents.fatbins;
  rest.remove_prefix(header->header_size);
  for (uint64_t left = header->body_size; left > 0 && contents.entries.size() < max_entries;) {
    const auto entry = read_at<EntryHeader>(rest);
    if (!entry || rest.starts_with(FatbinHeader::signature)) {
      return skip_damage(rest,
                         "the fatbin declares " + std::to_string(header->body_size) + " bytes of entries, but has " +
                             std::to_string(header->body_size - left),
                         contents);
    }
    if (entry->header_size < sizeof(EntryHeader)) return skip_damage(rest, "an entry's header is damaged", contents);
    const uint64_t size = capped_sum(entry->header_size, entry->payload_size);
    if (const uint64_t room = std::min<uint64_t>(left, rest.size()); size > room) {
      return skip_damage(
          rest,
          "an entry declares " + std::to_string(size) + " bytes, but its fatbin has " + std::to_string(room) + " left",
          contents);
    }
    add_entries(*entry, rest.substr(0, size), contents);
    rest.remove_prefix(size);
    left -= size;
  }
}

}  // namespace

const char* packing_name(Packing packing) {
  switch (packing) {
    case Packing::lz4: return "lz4";
    case Packing::zstd: return "zstd";
    case Packing::obfuscated: return "obfuscated";
    case Packing::plain: break;
  }
  return "plain";
}

std::string Entry::target() const {
  if (architecture == 0) return {};
  return "sm_" + std::to_string(architecture) + std::string(suffix ? 1 : 0, suffix);
}

Contents list_entries(std::string_view blob) {
  if (format_of(blob) != Format::fatbin) return {.entries = {bare_entry(blob)}};
  Contents contents;
  for (std::string_view rest = blob; !rest.empty();) {
    if (contents.entries.size() >= max_entries) {
      contents.entries.push_back(damaged(rest, "more than " + std::to_string(max_entries) + " entries"));
      break;
    }
    if (format_of(rest) == Format::fatbin) {
      take_fatbin(rest, contents);
    } else {
      skip_damage(rest, "the bytes after a fatbin are not another fatbin", contents);
    }
    rest.remove_prefix(std::min(rest.find_first_not_of('\0'), rest.size()));
  }
  return contents;
}

}  // namespace cudump::modules
