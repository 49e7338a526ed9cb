#include "base/json.h"

#include <fmt/format.h>

#include "base/text.h"

namespace cudump {

void JsonWriter::separate() {
  if (follows_value_) out_ += ',';
  if (follows_value_ && style_ == Style::spaced) out_ += ' ';
  follows_value_ = true;
}

void JsonWriter::open(char bracket, bool on_new_line) {
  separate();
  if (on_new_line) out_ += '\n';
  out_ += bracket;
  follows_value_ = false;
}

void JsonWriter::close(char bracket) {
  out_ += bracket;
  follows_value_ = true;
}

JsonWriter& JsonWriter::key(std::string_view name) {
  text(name);
  out_ += style_ == Style::spaced ? ": " : ":";
  follows_value_ = false;
  return *this;
}

void JsonWriter::raw(std::string_view json) {
  separate();
  out_ += json;
}

void JsonWriter::text(std::string_view text) {
  separate();
  append_json_string(out_, text);
}

void JsonWriter::integer(int64_t number) { raw(fmt::format_int(number).c_str()); }

void JsonWriter::integer(uint64_t number) { raw(fmt::format_int(number).c_str()); }

}  // namespace cudump
