#include "base/json_reader.h"

#include <algorithm>

#include "base/numbers.h"
#include "base/text.h"

namespace cudump {
namespace {

void append_utf8(std::string& out, uint32_t code) {
  const int following = int{code >= 0x80} + int{code >= 0x800} + int{code >= 0x10000};
  const uint32_t lead = following == 0 ? 0 : 0xff80 >> following;
  out += static_cast<char>(lead | code >> 6 * following);
  for (int left = following - 1; left >= 0; --left) out += static_cast<char>(0x80 | (code >> 6 * left & 0x3f));
}

}  // namespace

void JsonReader::refuse(std::string_view reason) {
  if (fault_.empty()) fault_ = reason;
  rest_.remove_prefix(rest_.size());
}

void JsonReader::complain_of_lack(std::string_view wanted) {
  refuse(fmt::format("it lacks {} near byte {}", wanted, whole_.size() - rest_.size()));
}

Result<> JsonReader::finish() {
  peek();
  if (!rest_.empty()) refuse("something follows its end");
  if (!fault_.empty()) return fail("{}", fault_);
  return {};
}

char JsonReader::peek() {
  for (; !rest_.empty(); rest_.remove_prefix(1))
    if (const char letter = rest_.front(); letter != ' ' && letter != '\n' && letter != '\t' && letter != '\r')
      return letter;
  return 0;
}

bool JsonReader::take(char letter) {
  if (peek() != letter) return false;
  rest_.remove_prefix(1);
  return true;
}

void JsonReader::expect(char letter) {
  if (!take(letter)) complain_of_lack({&letter, 1});
}

template <class Read>
void JsonReader::read_between(char opening, char closing, const Read& read) {
  expect(opening);
  if (nesting_left_ == 0) refuse("it is nested too deeply");
  if (!fault_.empty() || take(closing)) return;
  --nesting_left_;
  do read();
  while (take(','));
  ++nesting_left_;
  expect(closing);
}

template <class Visit>
void JsonReader::read_or_skip(const Visit& visit) {
  const size_t left = rest_.size();
  visit();
  if (rest_.size() == left) skip();
}

void JsonReader::for_each_field(const std::function<void(std::string_view)>& visit) {
  read_between('{', '}', [&] {
    const std::string key = text();
    expect(':');
    read_or_skip([&] { visit(key); });
  });
}

void JsonReader::for_each_item(const std::function<void()>& visit) {
  read_between('[', ']', [&] { read_or_skip(visit); });
}

void JsonReader::skip() {
  const char first = peek();
  if (first == '{') return for_each_field([](std::string_view /*key*/) {});
  if (first == '[') return for_each_item([] {});
  if (first == '"') return static_cast<void>(text());
  if (first == 't' || first == 'f') return static_cast<void>(boolean());
  if (take_prefix(rest_, "null")) return;
  if (take_numeral().empty()) complain_of_lack("a value");
}

std::string_view JsonReader::take_numeral() {
  const std::string_view numeral = rest_.substr(0, rest_.find_first_not_of("0123456789+-.eE"));
  rest_.remove_prefix(numeral.size());
  return numeral;
}

uint32_t JsonReader::take_code_unit() {
  constexpr size_t digits = 4;
  const std::optional<uint16_t> unit = parse_number<uint16_t>(rest_.substr(0, digits), 16);
  if (!unit || rest_.size() < digits) complain_of_lack("four hex digits");
  rest_.remove_prefix(std::min(digits, rest_.size()));
  return unit.value_or(0);
}

// Behind a backslash.
void JsonReader::append_unescaped(std::string& out) {
  constexpr std::string_view written = R"("\/bfnrt)", meant = "\"\\/\b\f\n\r\t";
  if (take_prefix(rest_, "u")) {
    uint32_t code = take_code_unit();
    const bool starts_pair = (code & 0xfc00) == 0xd800;
    if (starts_pair && take_prefix(rest_, "\\u")) code = 0x10000 + ((code & 0x3ff) << 10) + (take_code_unit() & 0x3ff);
    return append_utf8(out, code);
  }
  const size_t found = rest_.empty() ? std::string_view::npos : written.find(rest_.front());
  if (found == std::string_view::npos) return complain_of_lack("an escape");
  out += meant[found];
  rest_.remove_prefix(1);
}

std::string JsonReader::text() {
  expect('"');
  std::string out;
  while (true) {
    size_t plain = 0;
    while (plain < rest_.size() && rest_[plain] != '"' && rest_[plain] != '\\') ++plain;
    out += rest_.substr(0, plain);
    rest_.remove_prefix(plain);
    if (!take('\\')) break;
    append_unescaped(out);
  }
  expect('"');
  return out;
}

uint64_t JsonReader::integer() {
  const bool is_negative = peek() == '-';
  const std::string_view written = take_numeral();
  const std::optional<uint64_t> natural = parse_number<uint64_t>(written);
  const std::optional<int64_t> negative = is_negative ? parse_number<int64_t>(written) : std::nullopt;
  if (!natural && !negative) complain_of_lack("an integer");
  return natural.value_or(negative.value_or(0));
}

bool JsonReader::boolean() {
  peek();
  if (take_prefix(rest_, "true")) return true;
  if (!take_prefix(rest_, "false")) complain_of_lack("true or false");
  return false;
}

}  // namespace cudump
