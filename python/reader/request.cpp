#include "python/reader/request.h"

#include "base/numbers.h"
#include "base/text.h"

namespace cudump::reader {

Request::Request(const char* const* words) {
  for (; *words; ++words) {
    std::string_view value = *words;
    const std::string key(take_until(value, '='));
    values_[key].emplace_back(value);
  }
}

std::vector<std::string> Request::all(const std::string& key) const {
  return has(key) ? values_.at(key) : std::vector<std::string>();
}

std::string Request::text(const std::string& key) const { return has(key) ? values_.at(key).back() : ""; }

uint64_t Request::number(const std::string& key) const { return parse_number(text(key)).value_or(0); }

FilterOptions Request::filter() const {
  return {all("only"), all("skip"), all("kernel"), all("thread"), all("process"), text("range"), has("failed")};
}

}  // namespace cudump::reader
