#include "cli/output.h"

#include <fcntl.h>
#include <poll.h>

#include <csignal>

#include "base/files.h"
#include "base/progress.h"
#include "cli/command.h"

namespace cudump {

Output::Output(int descriptor) : descriptor_(descriptor), is_on_screen_(isatty(descriptor) != 0) {
  std::signal(SIGPIPE, SIG_IGN);
}

bool Output::flush() {
  if (is_on_screen_ && !text_.empty()) Progress::erase();
  if (error_ == 0 && !write_all(descriptor_, text_)) error_ = errno;
  text_.clear();
  return error_ == 0;
}

bool Output::wait_while_open(std::chrono::milliseconds time) {
  pollfd output{descriptor_, 0, 0};
  if (poll(&output, 1, static_cast<int>(time.count())) > 0) error_ = EPIPE;
  return error_ == 0;
}

Result<int> Output::finish(int status) {
  if (flush() || error_ == EPIPE) return status;
  return fail("cannot write the output: {}", error_text(error_));
}

Result<int> print_output(std::string text, int status) {
  Output output;
  output.text() = std::move(text);
  return output.finish(status);
}

Result<> write_page(const std::string& path, std::string_view page) {
  std::error_code missing;
  const std::filesystem::file_status status = std::filesystem::symlink_status(path, missing);
  if (!std::filesystem::exists(status) || std::filesystem::is_regular_file(status)) return write_file(path, page);
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file || !write_all(file.get(), page)) return fail("cannot write {}: {}", path, error_text(errno));
  return {};
}

void NoticePrinter::print_new() {
  for (const std::string& notice : run_.notices())
    if (printed_.insert(notice).second) print_notice(notice);
}

}  // namespace cudump
