#include "trace/format/folder.h"

namespace cudump {

std::optional<uint32_t> rank_of_folder(std::string_view name) {
  const size_t at = name.rfind(rank_infix);
  return at == std::string_view::npos ? std::nullopt : parse_rank(name.substr(at + rank_infix.size()));
}

bool is_folder_of_host(std::string_view name, std::string_view host) {
  return name.starts_with(fmt::format("{}{}-", process_prefix, file_label(host)));
}

std::string gpu_core_file(std::string_view host, uint32_t pid) {
  return fmt::format("{}{}-{}", gpu_core_prefix, file_label(host), pid);
}

std::string file_label(std::string_view text) {
  std::string label(text.substr(0, 64));
  for (char& c : label) {
    const bool is_letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z', is_digit = c >= '0' && c <= '9';
    if (!is_letter && !is_digit && c != '-' && c != '.') c = '_';
  }
  return label;
}

}  // namespace cudump
