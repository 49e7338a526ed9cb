#include "dump/data/stored_memory.h"

#include "base/compression.h"
#include "dump/record/recording.h"
#include "dump/record/slow_path.h"
#include "trace/write/new_files.h"

namespace cudump::data {

Result<> store_memory(std::string_view hash, std::string_view bytes, std::string_view what) {
  static constinit uint64_t stored_bytes = 0;  // under the state lock
  const std::filesystem::path& trace = settings().folder;
  if (has_blob(trace, hash)) return {};
  const std::string frame = compress(bytes);
  Result<> room = fail("{} reached --capture-limit", what);
  with_lock([&] {
    if (frame.size() <= settings().data_limit - stored_bytes) room = Recording::get().claim_room(frame.size());
    if (room) stored_bytes += frame.size();
  });
  return room.and_then([&] { return store_compressed_blob(trace, hash, frame); });
}

}  // namespace cudump::data
