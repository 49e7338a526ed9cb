#include "trace/calls/gpu_work.h"

namespace cudump {

void write_gpu_work(Encoder& out, const GpuWork& work, uint64_t name_id, int64_t now) {
  out.unsigned_int(static_cast<uint64_t>(work.type));
  out.unsigned_int(work.work);
  out.signed_int(now - work.start);
  for (const uint64_t number :
       {work.duration(), uint64_t{work.device}, uint64_t{work.context}, uint64_t{work.stream}, work.bytes, name_id})
    out.unsigned_int(number);
}

}  // namespace cudump
