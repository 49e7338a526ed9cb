// Reads JSON straight into the caller's structs: every command starts by reading a schema, and a tree of that is slow
// to build. After the first fault, all that is read is empty.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace cudump {

class JsonReader {
 public:
  JsonReader(std::string_view text, int most_nesting) : whole_(text), rest_(text), nesting_left_(most_nesting) {}

  // `visit` reads one value, or leaves it to be passed over.
  void for_each_field(const std::function<void(std::string_view key)>& visit);
  void for_each_item(const std::function<void()>& visit);
  std::string text();
  // A negative one is given in two's complement.
  uint64_t integer();
  bool boolean();

  void refuse(std::string_view reason);
  // Behind the outermost value. Gives the first fault, if there was any.
  Result<> finish();

 private:
  // The first letter that is no space, or 0 at the end.
  char peek();
  bool take(char letter);
  void expect(char letter);
  void complain_of_lack(std::string_view wanted);
  template <class Read>
  void read_between(char opening, char closing, const Read& read);
  template <class Visit>
  void read_or_skip(const Visit& visit);
  void skip();
  std::string_view take_numeral();
  void append_unescaped(std::string& out);
  uint32_t take_code_unit();

  std::string_view whole_, rest_;
  int nesting_left_;
  std::string fault_;
};

}  // namespace cudump
