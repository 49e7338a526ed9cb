#pragma once

#include <string_view>

#include "base/result.h"

namespace cudump::data {

// Stores a piece of the program's memory as a blob, unless it is there. All of a process's count against one limit,
// whose error says that `what` has reached it. For any thread.
Result<> store_memory(std::string_view hash, std::string_view bytes, std::string_view what);

}  // namespace cudump::data
