#include "dump/python/code.h"

#include "base/numbers.h"
#include "base/text_file.h"
#include "formatters/checked_read.h"
#include "trace/format/blobs.h"

namespace cudump::python {
namespace {

constexpr size_t instruction_size = 2, longest_name = 4096, longest_line_table = size_t{64} << 20;

template <class T>
T checked(const char* at) {
  return is_readable(at, sizeof(T)) ? load<T>(at) : T{};  // NOLINT(bugprone-sizeof-expression)
}

// A string or a bytes object has its length behind its head, and then its hash.
constexpr size_t length_and_hash = 16;

struct Text {
  const char* units;
  size_t length, width;
};

// Only the head is read.
Text text_in(const Layout& layout, const char* string) {
  const unsigned shift = layout.is_free_threaded && layout.minor >= 14 ? 8 : 2;
  const uint32_t state = load<uint32_t>(string + layout.head() + length_and_hash) >> shift;
  const bool is_compact = (state & 8) != 0, is_ascii = (state & 16) != 0;
  const size_t length = is_compact ? std::min(load<size_t>(string + layout.head()), longest_name) : 0;
  return {string + (is_ascii ? layout.ascii_head : layout.text_head), length, state & 7};
}

std::optional<std::string> read_string(const Layout& layout, const char* string) {
  if (!is_readable(string, layout.ascii_head)) return std::nullopt;
  const auto [units, length, width] = text_in(layout, string);
  if (width > sizeof(wchar_t) || !is_readable(units, length * width)) return std::nullopt;
  std::wstring wide(length, 0);
  for (size_t index = 0; index < length; ++index)
    wide[index] = static_cast<wchar_t>(load_number(units + index * width, width));
  return to_utf8({reinterpret_cast<const char*>(wide.data()), length * sizeof(wchar_t)}, "WCHAR_T", sizeof(wchar_t));
}

std::string_view bytes_in(const Layout& layout, const char* object) {
  return {object + layout.head() + length_and_hash, load<size_t>(object + layout.head())};
}

std::string_view read_line_table(const Layout& layout, const char* code) {
  const char* const object = checked<const char*>(code + layout.line_table);
  if (!is_readable(object, layout.head() + length_and_hash)) return {};
  const std::string_view table = bytes_in(layout, object);
  return table.size() <= longest_line_table && is_readable(table.data(), table.size()) ? table : std::string_view();
}

// In 3.10, each pair of bytes is a length of code and a change of line.
int line_in_pairs(std::string_view table, int line, uint64_t offset) {
  constexpr int8_t no_line = -128;
  for (uint64_t end = 0; table.size() >= 2; table.remove_prefix(2)) {
    const auto change = static_cast<int8_t>(table[1]);
    end += static_cast<uint8_t>(table[0]);
    if (change != no_line) line += change;
    if (offset < end) return change == no_line ? 0 : line;
  }
  return 0;
}

// Six bits in each byte, the lowest first. The lowest of all is the sign.
int signed_number_at(std::string_view bytes) {
  uint32_t bits = 0;
  for (unsigned index = 0; index < std::min<size_t>(bytes.size(), 5); ++index) {
    bits |= (bytes[index] & 63U) << (6 * index);
    if ((bytes[index] & 64) == 0) break;
  }
  const auto size = static_cast<int>(bits >> 1);
  return (bits & 1) != 0 ? -size : size;
}

// From 3.11, an entry starts with the only byte that has its top bit set, which gives its form and its length of code.
int line_in_entries(std::string_view table, int line, uint64_t offset) {
  constexpr unsigned first_near_form = 10, first_far_form = 13, no_line = 15;
  uint64_t end = 0;
  for (size_t at = 0; at < table.size(); ++at) {
    const auto head = static_cast<uint8_t>(table[at]);
    if (head < 0x80) continue;
    const unsigned form = head >> 3 & 15;
    if (form >= first_near_form && form < first_far_form) line += static_cast<int>(form - first_near_form);
    if (form >= first_far_form && form != no_line) line += signed_number_at(table.substr(at + 1));
    end += instruction_size * ((head & 7) + 1);
    if (offset < end) return form == no_line ? 0 : line;
  }
  return 0;
}

// From 3.14, each thread of a free-threaded build runs a copy of its own.
const char* instructions_of(const Layout& layout, const char* frame, const char* code) {
  if (!layout.is_free_threaded || layout.minor < 14) return code + layout.instructions;
  constexpr size_t copy_in_frame = 72;
  const char* const copies = checked<const char*>(code + layout.instructions - sizeof(void*));
  if (!copies) return nullptr;
  return checked<const char*>(copies + sizeof(size_t) + checked<uint32_t>(frame + copy_in_frame) * sizeof(void*));
}

}  // namespace

const char* code_of_frame(const Interpreter& python, const char* frame) {
  constexpr uintptr_t tag_bits = 3;
  const auto* const code = reinterpret_cast<const char*>(checked<uintptr_t>(frame + python.layout.code) & ~tag_bits);
  const bool is_code = code && checked<const void*>(code + python.layout.head() - sizeof(void*)) == python.code_type;
  return is_code ? code : nullptr;
}

std::optional<Code> read_code(const Layout& layout, const char* code) {
  auto file = read_string(layout, checked<const char*>(code + layout.file));
  auto name = read_string(layout, checked<const char*>(code + layout.name));
  if (!file || !name) return std::nullopt;
  return Code{std::move(*file), std::move(*name)};
}

int line_of_frame(const Layout& layout, const char* frame, const char* code) {
  const uint64_t position = checked<uint64_t>(frame + layout.position) & layout.position_mask();
  const std::string_view table = read_line_table(layout, code);
  const int first = checked<int>(code + layout.first_line);
  if (layout.minor == 10) return line_in_pairs(table, first, position * instruction_size);
  return line_in_entries(table, first, position - reinterpret_cast<uintptr_t>(instructions_of(layout, frame, code)));
}

uint64_t fingerprint_of_code(const Layout& layout, const char* code) {
  constexpr size_t most_of_table = 240;
  const std::string_view table = bytes_in(layout, load<const char*>(code + layout.line_table));
  uint64_t hash = hash_of(table.substr(0, most_of_table), mix(table.size(), load<uint32_t>(code + layout.first_line)));
  for (const uint16_t member : {layout.file, layout.name}) {
    const Text text = text_in(layout, load<const char*>(code + member));
    hash = hash_of({text.units, text.length * text.width}, hash);
  }
  return hash;
}

}  // namespace cudump::python
