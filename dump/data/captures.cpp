#include "dump/data/captures.h"

#include "dump/data/stored_memory.h"
#include "dump/record/recording.h"
#include "dump/record/slow_path.h"
#include "trace/format/blobs.h"

namespace cudump::data {
namespace {

Result<> store_chunks(std::string_view bytes, std::vector<std::string>& hashes) {
  for (size_t at = 0; at < bytes.size(); at += Capture::chunk_size) {
    const std::string_view chunk = bytes.substr(at, Capture::chunk_size);
    hashes.push_back(content_hash(chunk));
    CUDUMP_TRY(store_memory(hashes.back(), chunk, "the captures have"));
  }
  return {};
}

}  // namespace

Result<Capture> Captures::store_inputs(const Launch& launch, uint64_t ordinal, const Snapshot& snapshot,
                                       Device& device) {
  if (!launch.image || launch.image->file.empty()) return fail("its module is not in the trace");
  Capture capture{.id = ++last_id_,
                  .ordinal = ordinal,
                  .kernel = launch.kernel.name,
                  .image = launch.image->hash,
                  .launch = launch.configuration,
                  .function_attributes = device.function_attributes(launch)};
  for (const Snapshot::Buffer& buffer : snapshot.buffers()) {
    const Allocation& allocation = buffer.allocation;
    capture.buffers.push_back({allocation.address, allocation.size, allocation.global});
    if (auto stored = store_chunks(snapshot.before(buffer), capture.buffers.back().before); !stored)
      return tl::unexpected(stored.error());
  }
  with_lock(
      [&] { Recording::get().define(Capture::inputs_definition, [&](Encoder& out) { capture.write_inputs(out); }); });
  return capture;
}

void Captures::store_outputs(Capture& capture, const Snapshot& snapshot, Result<> ended) {
  for (size_t index = 0; ended && index < capture.buffers.size(); ++index)
    ended = store_chunks(snapshot.after(snapshot.buffers()[index]), capture.buffers[index].after);
  if (!ended) capture.lack = ended.error();
  with_lock(
      [&] { Recording::get().define(Capture::outputs_definition, [&](Encoder& out) { capture.write_outputs(out); }); });
}

}  // namespace cudump::data
