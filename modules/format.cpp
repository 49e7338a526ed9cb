#include "modules/format.h"

#include <algorithm>

namespace cudump::modules {

Format format_of(std::string_view bytes) {
  if (bytes.starts_with("\xB1\x43\x62\x46")) return Format::wrapper;
  if (bytes.starts_with(FatbinHeader::signature.substr(0, 4))) return Format::fatbin;
  if (bytes.starts_with("\177ELF")) return Format::elf;
  if (bytes.starts_with("\xED\x43\x4E\x7F")) return Format::lto_ir;
  if (bytes.starts_with("\177Til")) return Format::tile_ir;
  if (bytes.starts_with("\xEF\xBB\xBF")) return Format::ptx;
  const std::string_view start = bytes.substr(0, std::min(bytes.substr(0, 4).find('\0'), size_t{4}));
  const auto is_text = [](char c) { return (c >= ' ' && c <= '~') || (c >= '\t' && c <= '\r'); };
  return start.starts_with("//") || start.starts_with("/*") || (!start.empty() && std::ranges::all_of(start, is_text))
             ? Format::ptx
             : Format::unknown;
}

const char* format_name(Format format) {
  switch (format) {
    case Format::wrapper: return "wrapper";
    case Format::fatbin: return "fatbin";
    case Format::elf: return "cubin";
    case Format::lto_ir: return "ltoir";
    case Format::tile_ir: return "tileir";
    case Format::ptx: return "ptx";
    case Format::unknown: break;
  }
  return "unknown";
}

}  // namespace cudump::modules
