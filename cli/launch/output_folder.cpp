#include "cli/launch/output_folder.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "trace/format/folder.h"
#include "trace/write/new_files.h"

namespace cudump {

namespace fs = std::filesystem;

OutputFolder::OutputFolder(fs::path name) : name_(std::move(name)) {
  std::error_code ignored;  // creating it fails too, and says why
  absolute_path_ = fs::absolute(name_, ignored);
  existed_ = fs::exists(name_, ignored);
}

// mkdir decides, on a network file system too.
Result<bool> OutputFolder::claim(const JobPlace& place) {
  CUDUMP_TRY(join_trace_folder(name_));
  is_shared_ = true;
  std::error_code error;
  const bool has_processes = std::ranges::any_of(fs::directory_iterator(name_, error), [](const auto& entry) {
    return entry.path().filename().native().starts_with(process_prefix);
  });
  // A rank of this job would have made the folder before its process.
  const fs::path ranks = absolute_path_ / ranks_folder;
  if (has_processes && !fs::exists(ranks, error)) return false;
  mkdir(ranks.c_str(), S_IRWXU);
  claim_ = ranks / fmt::format("{}.{}", place.rank, place.attempt);
  if (mkdir(claim_.c_str(), S_IRWXU) == 0) return true;
  if (errno == EEXIST) return false;
  return fail("cannot record into {}: {}", name_.string(), error_text());
}

Result<OutputFolder> OutputFolder::create(const fs::path& name, bool join) {
  OutputFolder folder(name);
  const std::optional<JobPlace> place = JobPlace::from_environment();
  if (join || !place) {
    folder.is_shared_ = join;
    CUDUMP_TRY(join ? join_trace_folder(name) : create_trace_folder(name));
    return folder;
  }
  const Result<bool> claimed = folder.claim(*place);
  if (!claimed) return tl::unexpected(claimed.error());
  if (!*claimed) return fail("cannot record rank {} into {}: it holds an earlier run", place->rank, name.string());
  return folder;
}

Result<OutputFolder> OutputFolder::create_for(const fs::path& program) {
  const std::optional<JobPlace> place = JobPlace::from_environment();
  std::string stem = "cudump-" + file_label(program.filename().native());
  if (place) stem += '-' + (place->job.empty() ? fmt::format("{}ranks", place->size) : file_label(place->job));
  for (int number = 1;; ++number) {
    OutputFolder folder(fmt::format("{}-{}", stem, number));
    if (place) {
      const Result<bool> claimed = folder.claim(*place);
      if (!claimed) return fail("{} (choose a folder with -o)", claimed.error());
      if (*claimed) return folder;
    } else if (mkdir(folder.name_.c_str(), S_IRWXU) == 0) {  // runs that start together get different names
      CUDUMP_TRY(create_trace_folder(folder.name_));
      return folder;
    } else if (errno != EEXIST) {
      return fail("cannot create {}: {} (choose a folder with -o)", folder.name_.string(), error_text());
    }
  }
}

void OutputFolder::undo() const {
  if (!claim_.empty()) rmdir(claim_.c_str());
  if (is_shared_) return;
  unlink((absolute_path_ / marker_file).c_str());
  if (!existed_) rmdir(absolute_path_.c_str());
}

}  // namespace cudump
