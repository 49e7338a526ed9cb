// What the commands say of a run, as JSON.
#pragma once

#include "python/reader/request.h"

namespace cudump::reader {

// The request's `question` is one of those in answers.cpp.
Result<std::string> answer(Run& run, const Request& request);
Result<std::string> answer_diff(const Request& request);

}  // namespace cudump::reader
