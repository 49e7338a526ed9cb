#include "replay/reduce/small_trace.h"

#include <set>

#include "base/compression.h"
#include "replay/calls/mentions.h"
#include "trace/write/new_files.h"
#include "trace/write/pack_block.h"

namespace cudump::replay {
namespace {

constexpr uint32_t only_thread = 1;

// The blocks of one lane.
class SmallLane {
 public:
  explicit SmallLane(uint32_t lane) : next_{lane, 0} {}

  // A block ends only before a call or a definition.
  void make_room() {
    constexpr size_t full_chunk = 256 << 10;
    if (records_.size() >= full_chunk) pack();
    const ThreadName thread{only_thread, 0};
    if (records_.empty()) add(RecordKind::begin, 0, {reinterpret_cast<const char*>(&thread), sizeof thread});
  }

  void add(RecordKind kind, uint16_t function, std::string_view body) {
    ++ticks_;
    const RecordHead head{kind, 0, function, static_cast<uint32_t>(body.size()), ticks_};
    const size_t end = records_.size() + record_size(body.size());
    records_.append(reinterpret_cast<const char*>(&head), sizeof head).append(body).resize(end);
  }

  void define(std::string_view what, const std::function<void(Encoder&)>& write) {
    make_room();
    add(RecordKind::definition, 0, encode([&](Encoder& out) {
          const auto map = out.open(Kind::map);
          out.key("define").text(what);
          write(out);
          out.close(map);
        }));
  }

  // Gives the name that its next block would have.
  BlockName finish(std::string& segment) {
    pack();
    segment += blocks_;
    return next_;
  }

 private:
  void pack() {
    blocks_ += ChunkPacker().pack(records_, next_);
    ++next_.number;
    records_.clear();
  }

  BlockName next_;
  uint64_t ticks_ = 0;
  std::string records_, blocks_;
};

void add_call(SmallLane& lane, const Call& call) {
  lane.make_room();
  const auto function = static_cast<uint16_t>(call.function - call.process->schema->functions.data());
  lane.add(RecordKind::enter, function, encode([&](Encoder& out) {
             for (const Value& argument : call.arguments) write_value(out, argument);
           }));
  lane.add(call.succeeded() ? RecordKind::succeeded : RecordKind::failed, 0, encode([&](Encoder& out) {
             write_value(out, call.result);
             out.index(tags_index);
             const auto tags = out.open(Kind::map);
             for (const char* key : {host_data_tag, variable_size_tag})
               if (call.tag(key) != 0) out.key(key).unsigned_int(call.tag(key));
             out.close(tags);
           }));
}

void find_kernels(const Value& value, std::set<uint64_t>& ids) {
  if (value.kind == Kind::kernel || value.kind == Kind::parameters)
    ids.insert(value.at(value.kind == Kind::kernel ? 1 : 0).bits);
  for_each_child(value, [&](const Value& child) { find_kernels(child, ids); });
  for_each_field(value, [&](uint8_t /*index*/, const Value& field) { find_kernels(field, ids); });
}

void define_process(SmallLane& definitions, const Process& process) {
  definitions.define("process", [&](Encoder& out) {
    out.key("schema").text(process.schema_hash);
    out.key("pid").unsigned_int(only_thread);
    out.key("time").unsigned_int(process.start_time());
  });
  definitions.define("setup", [&](Encoder& out) {
    const auto values = out.key("values").open(Kind::map);
    for (const auto& [key, value] : process.setup)
      if (key == replayable_option || !key.starts_with("--")) out.key(key).string(value);
    out.close(values);
  });
}

}  // namespace

Result<> write_small_trace(const Script& script, const std::filesystem::path& folder) {
  const Process& process = *script.process;
  SmallLane definitions(definitions_lane), calls(only_thread);
  define_process(definitions, process);
  std::set<uint64_t> kernels;
  std::set<std::string> blobs{process.schema_hash};
  const std::unique_ptr<CallSource> source = script.read();
  while (const Call* call = source->next()) {
    add_call(calls, *call);
    for (const Value& argument : call->arguments) find_kernels(argument, kernels);
    for (const std::string& image : Mentions::of(*call, Callee::of(*call).value()).images) blobs.insert(image);
  }
  for (const auto& entry : process.kernels) {
    if (!kernels.contains(entry.first)) continue;
    Kernel kernel = entry.second;
    kernel.object = 0;
    definitions.define("kernel", [&](Encoder& out) {
      out.key("id").unsigned_int(entry.first);
      kernel.write(out);
    });
  }
  for (const auto& entry : script.host_data) {
    definitions.define(HostData::definition, [&](Encoder& out) { entry.second.write(out, entry.first); });
    for (const Piece& piece : entry.second.given)
      if (!piece.hash.empty()) blobs.insert(piece.hash);
  }
  definitions.define("exit", [](Encoder& /*out*/) {});

  CUDUMP_TRY(create_trace_folder(folder));
  for (const std::string& hash : blobs) {
    const Result<FileBytes> blob = script.blob(hash);
    CUDUMP_TRY(blob);
    CUDUMP_TRY(store_compressed_blob(folder, hash, compress(blob->bytes)));
  }
  std::string segment = segment_header(process.schema_hash);
  const std::array ends{definitions.finish(segment), calls.finish(segment)};
  const auto own_folder = create_process_folder(folder, "reduced", only_thread);
  CUDUMP_TRY(own_folder);
  return write_file(*own_folder / SegmentName{false, 0}.str(), segment + pack_end(ends));
}

}  // namespace cudump::replay
