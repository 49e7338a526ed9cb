// The rest of this folder is called through hooks.
#pragma once

namespace cudump {

class Recording;

// Notes it if the process was forked from one that had initialised the driver. Needs the state lock.
void describe_fork(Recording& recording);

}  // namespace cudump
