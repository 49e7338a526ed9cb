#pragma once

#include <string>

namespace cudump::scans {

std::string kernel_ptx();

}  // namespace cudump::scans
