#pragma once

#include "trace/calls/process.h"

namespace cudump {

// The one place where values become text.
class ValueText {
 public:
  // Bytes beyond this many are left out, unless `full`.
  static constexpr size_t short_bytes = 64;
  // Digits of an image's hash.
  static constexpr size_t short_hash = 12;

  explicit ValueText(const Process& process, bool full = false) : process_(process), full_(full) {}

  void append(std::string& out, const Value& value) const;
  std::string operator()(const Value& value) const;
  // "?N" if the schema lacks it.
  std::string field_name(const Value& structure, uint8_t index) const;

 private:
  void append_enumeration(std::string& out, const Value& value) const;
  void append_flags(std::string& out, const Value& value) const;
  void append_bytes(std::string& out, std::string_view bytes) const;
  void append_container(std::string& out, const Value& value) const;

  const Process& process_;
  bool full_;
};

void append_address(std::string& out, uint64_t address);
// {69A28E9F-2449-8B47-B030-C5DA330EA4E9}: the 16 bytes in order.
std::string uuid_text(std::string_view bytes);

}  // namespace cudump
