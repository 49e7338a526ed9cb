// How the library learns that another has been loaded, and what it does where it cannot.
#pragma once

namespace cudump {

// A program built with -pg, or another preloaded library, may define the start-up hook too. Ours then comes first,
// and calls theirs.
void claim_start_up_hook();
// At exit: tells the user of a driver whose calls were not seen.
void warn_of_untraced_drivers();

}  // namespace cudump
