#include "trace/folder.h"

#include <sys/stat.h>

#include <charconv>

#include "trace/files.h"
#include "trace/record.h"
#include "trace/text.h"

namespace cudump {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view rank_infix = ".rank";

std::string marker() { return fmt::format("{}{}\n", marker_prefix, format_version); }

auto unusable(const fs::path& folder, std::string_view cause) {
  return fail("cannot record into {}: {}", printable(folder.native()), cause);
}

Result<> prepare(const fs::path& folder, bool may_join) {
  if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) return unusable(folder, error_text());
  std::error_code error;
  bool empty = true;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator(); entry.increment(error))
    // Another process that starts the same trace leaves a partial marker for a moment.
    empty = empty && entry->path().filename().native().starts_with(".partial-");
  if (error) return unusable(folder, error.message());
  if (!empty) {
    const auto found = read_file(folder / marker_file, 64);
    if (may_join && found && *found == marker()) return {};
    return unusable(folder, "the folder is not empty");
  }
  if (auto written = write_file(folder / marker_file, marker(), Existing::keep); !written) return written;
  chmod(folder.c_str(), 0700);
  return {};
}

}  // namespace

std::optional<SegmentName> SegmentName::parse(std::string_view name) {
  SegmentName parsed{};
  const size_t dot = name.find('.');
  if (dot == std::string_view::npos) return std::nullopt;
  std::from_chars(name.begin(), name.begin() + dot, parsed.lane);
  std::from_chars(name.begin() + dot + 1, name.end(), parsed.number);
  return parsed.str() == name ? std::optional(parsed) : std::nullopt;
}

Result<> create_trace_folder(const fs::path& folder) { return prepare(folder, false); }

Result<> join_trace_folder(const fs::path& folder) { return prepare(folder, true); }

Result<fs::path> create_process_folder(const fs::path& trace, std::string_view host, int pid,
                                       std::optional<uint32_t> rank) {
  const std::string suffix = rank ? fmt::format("{}{}", rank_infix, *rank) : "";
  // A pid comes again after exec, and in other containers.
  for (int repeat = 0;; ++repeat) {
    fs::path folder = trace / fmt::format("{}{}-{}-{}{}", process_prefix, file_label(host), pid, repeat, suffix);
    if (mkdir(folder.c_str(), 0700) == 0) return folder;
    if (errno != EEXIST) return unusable(trace, error_text());
  }
}

std::optional<uint32_t> rank_of_folder(std::string_view name) {
  const size_t at = name.rfind(rank_infix);
  return at == std::string_view::npos ? std::nullopt : parse_rank(name.substr(at + rank_infix.size()));
}

bool is_folder_of_host(std::string_view name, std::string_view host) {
  return name.starts_with(fmt::format("{}{}-", process_prefix, file_label(host)));
}

std::string file_label(std::string_view text) {
  std::string label(text.substr(0, 64));
  for (char& c : label)
    if (!(c >= '0' && c <= '9') && !((c | 0x20) >= 'a' && (c | 0x20) <= 'z') && c != '-' && c != '.') c = '_';
  return label;
}

}  // namespace cudump
