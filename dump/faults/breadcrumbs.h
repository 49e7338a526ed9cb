// --breadcrumbs: after each launch, the GPU writes the launch's number into a page that other processes can read.
#pragma once

namespace cudump {

// At exit, the page goes into the trace. Needs the state lock.
void store_breadcrumbs();
// For the hook that sees a capture begin.
void note_capture_for_breadcrumbs() noexcept;

}  // namespace cudump
