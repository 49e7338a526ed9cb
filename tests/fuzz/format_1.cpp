// The reader of format 1, and all that looks at its calls. An input is a mode byte, then the files of one trace.
#include "base/compression.h"
#include "read_trace.h"
#include "trace/read/format_1/segment_reader.h"

using namespace cudump;

namespace {

// Hardly a mutation gets past a checksum, so all but the first make their own.
enum class Framing : uint8_t { as_given, raw, packed_columns, count };

void append_word(std::string& out, uint32_t word) { out.append(reinterpret_cast<const char*>(&word), sizeof word); }

std::string segment_of(std::string_view bytes, unsigned mode) {
  const auto framing = static_cast<Framing>(mode % static_cast<unsigned>(Framing::count));
  if (framing == Framing::as_given) return std::string(bytes);
  std::string segment(framing == Framing::raw ? format_1::raw_magic : format_1::packed_magic);
  while (framing == Framing::raw && !bytes.empty()) {
    const std::string_view payload = take_part(bytes, "<R>");
    append_word(segment, format_1::record_head(payload, segment.size()));
    if (payload.size() >= format_1::long_record) append_word(segment, payload.size());
    segment += payload;
  }
  while (!bytes.empty()) {
    const std::string frame = compress(take_part(bytes, "<COLUMN>"));
    append_word(segment, frame.size());
    segment += frame;
  }
  return segment;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  std::string_view input(reinterpret_cast<const char*>(data) + 1, size - 1);
  const FuzzedTrace trace(1, input);
  trace.put("0.0", segment_of(trace.with_hash(take_part(input, file_separator)), data[0] >> 2 & 3));
  for (const char* name : {"1.0", "2.0", "1.1", "1.3"})
    if (!input.empty()) trace.put(name, segment_of(take_part(input, file_separator), data[0] & 3));
  trace.read_all();
  return 0;
}
