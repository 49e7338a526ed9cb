#pragma once

#include <map>

#include "analysis/calls/call_filter.h"

namespace cudump::reader {

// Words of the form KEY=VALUE, up to a null one. A key may repeat, and a value is any bytes.
class Request {
 public:
  explicit Request(const char* const* words);

  std::vector<std::string> all(const std::string& key) const;
  std::string text(const std::string& key) const;
  bool has(const std::string& key) const { return values_.contains(key); }
  uint64_t number(const std::string& key) const;
  FilterOptions filter() const;

 private:
  std::map<std::string, std::vector<std::string>> values_;
};

}  // namespace cudump::reader
