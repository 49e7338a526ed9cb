// What Python reads piece by piece. Each piece is JSON.
#pragma once

#include "python/reader/request.h"

namespace cudump::reader {

class Stream {
 public:
  virtual ~Stream() = default;
  // {"more": ..., "items": [...]}
  virtual std::string next() = 0;
};

// The request's `pass` calls are passed over first. The run must outlive a stream.
Result<std::unique_ptr<Stream>> open_calls(Run& run, const Request& request);
// The items give the addresses of columns, which last until the next piece.
Result<std::unique_ptr<Stream>> open_tables(Run& run, const Request& request);
Result<uint64_t> count_calls(Run& run, const Request& request);

}  // namespace cudump::reader
