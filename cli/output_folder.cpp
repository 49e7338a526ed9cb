#include "cli/output_folder.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>

#include "trace/folder.h"

namespace cudump {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_label_length = 64;

// A form of the program's name that needs no quoting in a shell.
std::string label_of(const fs::path& program) {
  std::string label = program.filename().string().substr(0, max_label_length);
  std::ranges::replace_if(label, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '-'; }, '_');
  return label;
}

}  // namespace

Result<OutputFolder> OutputFolder::create(const fs::path& name) {
  OutputFolder folder;
  std::error_code error;
  folder.name_ = name;
  folder.absolute_path_ = fs::absolute(name, error);
  if (error) return fail("cannot create {}: {}", name.string(), error.message());
  folder.existed_ = fs::exists(name, error);
  if (const auto created = create_trace_folder(name); !created) return tl::unexpected(created.error());
  return folder;
}

Result<OutputFolder> OutputFolder::create_for(const fs::path& program) {
  for (int number = 1;; ++number) {
    const std::string name = fmt::format("cudump-{}-{}", label_of(program), number);
    // mkdir decides, so runs that start together get different names.
    if (mkdir(name.c_str(), S_IRWXU) == 0) {
      auto folder = create(name);
      if (folder) folder->existed_ = false;
      return folder;
    }
    if (errno != EEXIST) return fail("cannot create {}: {} (choose a folder with -o)", name, error_text());
  }
}

bool OutputFolder::has_calls() const {
  std::error_code error;
  return std::ranges::any_of(fs::directory_iterator(absolute_path_, error), [](const fs::directory_entry& entry) {
    return entry.path().filename().native().starts_with(process_prefix);
  });
}

void OutputFolder::undo() const {
  unlink((absolute_path_ / marker_file).c_str());
  if (!existed_) rmdir(absolute_path_.c_str());
}

}  // namespace cudump
