// The bytes of a capture, read from its trace and found whole.
#pragma once

#include "trace/data/capture.h"
#include "trace/read/files/trace_files.h"

namespace cudump::replay {

// All of a launch's buffers together. They are held in memory, before and after.
constexpr uint64_t largest_capture = uint64_t{256} << 30;

struct Contents {
  std::string image;
  std::vector<std::string> before, after;  // by buffer; no `after` without outputs

  // `other_image`, unless it is empty, takes the place of the recorded one.
  static Result<Contents> load(const TraceFiles& trace, const Capture& capture, bool with_outputs,
                               const std::string& other_image);
};

// The driver is told no size, and would read past the end of an image that is cut.
Result<> check_whole(std::string_view image);

// PTX as an editor saves it, a cubin or a fatbin.
Result<std::string> read_module_file(const std::filesystem::path& path);

}  // namespace cudump::replay
