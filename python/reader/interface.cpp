// The C functions that python/cudump/_native.py calls. Each gives null on an error, which cudump_error() then tells.
// Text lives until the thread's next call.
#include "base/text.h"
#include "python/reader/answers.h"
#include "python/reader/streams.h"

namespace cudump::reader {
namespace {

// Python frees objects in any order.
struct Handle {
  std::shared_ptr<Run> run;
  std::unique_ptr<Stream> stream = nullptr;
};

std::string& last_text() {
  static thread_local std::string text;
  return text;
}

template <class Work>
auto or_null(const Work& work) noexcept -> typename decltype(work())::value_type {
  try {
    const auto result = work();
    if (result) return *result;
    last_text() = printable(result.error());
  } catch (const std::exception& error) {
    last_text() = printable(error.what());
  }
  return nullptr;
}

const char* kept(std::string text) {
  last_text() = std::move(text);
  return last_text().c_str();
}

Result<Handle*> open_run(const Request& request) {
  const auto ranks = RankChoice::parse(request.text("rank"));
  CUDUMP_TRY(ranks);
  auto run = Run::open(request.text("path"), {.ranks = *ranks, .formatters = request.all("formatters")});
  CUDUMP_TRY(run);
  return new Handle{std::move(*run)};
}

Result<Handle*> open_stream(const Handle& handle, const Request& request) {
  auto stream = (request.has("table") ? open_tables : open_calls)(*handle.run, request);
  CUDUMP_TRY(stream);
  return new Handle{handle.run, std::move(*stream)};
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

const char* cudump_error() { return last_text().c_str(); }

void* cudump_open(const char* const* words) {
  return or_null([&] { return open_run(Request(words)); });
}

void* cudump_stream(void* run, const char* const* words) {
  return or_null([&] { return open_stream(*static_cast<Handle*>(run), Request(words)); });
}

void cudump_close(void* handle) { delete static_cast<Handle*>(handle); }

const char* cudump_next(void* stream) {
  return or_null([&] { return Result<const char*>(kept(static_cast<Handle*>(stream)->stream->next())); });
}

const char* cudump_ask(void* run, const char* const* words) {
  return or_null([&] { return answer(*static_cast<Handle*>(run)->run, Request(words)).map(kept); });
}

const char* cudump_diff(const char* const* words) {
  return or_null([&] { return answer_diff(Request(words)).map(kept); });
}
}
#pragma GCC visibility pop

}  // namespace cudump::reader
