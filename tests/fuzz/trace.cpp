// The trace reader, and all that looks at its calls. An input is a mode byte, then the files of one trace.
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "base/compression.h"
#include "trace/format/folder.h"
#include "trace/read/packed_segment.h"
#include "trace/read/run.h"
#include "trace/write/new_files.h"
#include "use_call.h"

namespace {

using namespace cudump;
namespace fs = std::filesystem;

constexpr std::string_view file_separator = "<FILE>";
constexpr std::string_view hash_placeholder = "################################";

// Hardly a mutation gets past a checksum, so all but the first make their own.
enum class Framing : uint8_t { as_given, raw, packed, packed_columns };

std::string_view take_part(std::string_view& bytes, std::string_view separator) {
  const std::string_view part = bytes.substr(0, bytes.find(separator));
  bytes.remove_prefix(std::min(bytes.size(), part.size() + separator.size()));
  return part;
}

// Payloads, with a separator in place of their heads.
std::vector<Record> records_in(std::string_view bytes) {
  std::vector<Record> records;
  while (!bytes.empty()) {
    const std::string_view part = take_part(bytes, "<R>");
    if (part.empty()) continue;
    const auto tag = static_cast<uint8_t>(part[0]);
    const size_t length = std::min(number_length(tag), part.size() - 1);
    records.push_back(
        {static_cast<RecordKind>(tag >> 3), load_number(part.data() + 1, length), part.substr(1 + length)});
  }
  return records;
}

std::string raw_segment(const std::vector<Record>& records) {
  constexpr size_t most_framing = 32;
  std::string segment(raw_magic);
  for (const Record& record : records) {
    const size_t used = segment.size();
    segment.resize(used + record.body.size() + most_framing);
    segment.resize(put_record(segment.data(), &segment[used], record.kind, record.ticks, record.body) - segment.data());
  }
  return segment;
}

std::string segment_of(std::string_view bytes, Framing framing) {
  if (framing == Framing::as_given) return std::string(bytes);
  if (framing == Framing::raw) return raw_segment(records_in(bytes));
  if (framing == Framing::packed) {
    SegmentPacker packer;
    uint64_t ticks = 0;
    for (const Record& record : records_in(bytes)) packer.add({record.kind, ticks += record.ticks, record.body});
    return packer.finish();
  }
  std::string segment(packed_magic);
  while (!bytes.empty()) {
    const std::string frame = compress(take_part(bytes, "<COLUMN>"));
    const auto size = static_cast<uint32_t>(frame.size());
    segment.append(reinterpret_cast<const char*>(&size), sizeof size) += frame;
  }
  return segment;
}

void put(const fs::path& path, std::string_view bytes) {
  if (!(std::ofstream(path, std::ios::binary) << bytes)) std::abort();
}

void read_all(const fs::path& folder) {
  const auto trace = Run::open(folder);
  if (!trace) return require_printable(trace.error());
  for (const Process* process : (*trace)->processes()) json_line(*process);
  CallUser use;
  for (const auto source = (*trace)->read(); const Call* call = source->next();) use(*call);
  for (const Gap& gap : (*trace)->gaps()) require_printable(gap.message);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  std::string_view input(reinterpret_cast<const char*>(data) + 1, size - 1);
  const fs::path folder = fs::temp_directory_path() / fmt::format("cudump-fuzz-{}", getpid());
  if (!create_trace_folder(folder)) std::abort();
  const fs::path process = create_process_folder(folder, "host", 1).value();

  const std::string_view schema = take_part(input, file_separator);
  const std::string hash = content_hash(schema);
  if (!store_blob(folder, hash, schema)) std::abort();
  std::string definitions(take_part(input, file_separator));
  if (const size_t at = definitions.find(hash_placeholder); at != std::string::npos)
    definitions.replace(at, hash.size(), hash);
  put(process / "0.0", segment_of(definitions, static_cast<Framing>(data[0] >> 2 & 3)));
  for (const char* name : {"1.0", "2.0", "1.1", "1.3"})
    if (!input.empty())
      put(process / name, segment_of(take_part(input, file_separator), static_cast<Framing>(data[0] & 3)));

  read_all(folder);
  fs::remove_all(folder);
  return 0;
}
