// Does jobs for one thread on another core. To start a thread for each would take a tenth as long as the job.
#pragma once

#include <future>

#include "base/files.h"

namespace cudump::format_2 {

using HelperJob = std::packaged_task<Result<FileBytes>()>;

// Whether the threads that read, and their helpers, leave a core for the caller's.
bool may_have_helper();
// As a child of fork() has.
bool has_lost_helper();
// Jobs are done in order, also once the caller has ended.
void give_to_helper(HelperJob job);

}  // namespace cudump::format_2
