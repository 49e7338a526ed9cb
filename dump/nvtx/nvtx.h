#pragma once

namespace cudump {

// Tells NVTX, which is compiled into each library that uses it, to load cudump as its tool.
void offer_to_nvtx();

}  // namespace cudump
