// What the fuzzers of both trace formats share.
#pragma once

#include <unistd.h>

#include <fstream>

#include "trace/read/run.h"
#include "trace/write/new_files.h"
#include "use_call.h"

namespace cudump {

constexpr std::string_view file_separator = "<FILE>";

inline std::string_view take_part(std::string_view& bytes, std::string_view separator) {
  const std::string_view part = bytes.substr(0, bytes.find(separator));
  bytes.remove_prefix(std::min(bytes.size(), part.size() + separator.size()));
  return part;
}

// A trace of one process, whose schema is the input's first part.
class FuzzedTrace {
 public:
  FuzzedTrace(int format, std::string_view& input) {
    const std::string_view schema = take_part(input, file_separator);
    hash = content_hash(schema);
    std::filesystem::create_directories(process_);
    put(std::filesystem::path("..") / marker_file, fmt::format("{}{}\n", marker_prefix, format));
    if (!store_blob(folder_, hash, schema)) std::abort();
  }
  FuzzedTrace(const FuzzedTrace&) = delete;
  FuzzedTrace& operator=(const FuzzedTrace&) = delete;
  ~FuzzedTrace() { std::filesystem::remove_all(folder_); }

  std::string with_hash(std::string_view definitions) const {
    std::string filled(definitions);
    if (const size_t at = filled.find(std::string(hash.size(), '#')); at != std::string::npos)
      filled.replace(at, hash.size(), hash);
    return filled;
  }

  void put(const std::filesystem::path& name, std::string_view bytes) const {
    if (!(std::ofstream(process_ / name, std::ios::binary) << bytes)) std::abort();
  }

  void read_all() const {
    const auto trace = Run::open(folder_);
    if (!trace) return require_printable(trace.error());
    for (const Process* process : (*trace)->processes()) json_line(*process);
    CallUser use;
    int64_t last_time = 0;
    for (const auto source = (*trace)->read(); const Call* call = source->next();) {
      use(*call);
      last_time = call->start_time();
    }
    const auto source = (*trace)->read();
    source->seek_time(last_time);
    if (const Call* call = source->skip_to(source->count().value_or(0))) use(*call);
    for (const Gap& gap : (*trace)->gaps()) require_printable(gap.message);
  }

  std::string hash;

 private:
  std::filesystem::path folder_ = std::filesystem::temp_directory_path() / fmt::format("cudump-fuzz-{}", getpid());
  std::filesystem::path process_ = folder_ / "process-host-1-0";
};

}  // namespace cudump
