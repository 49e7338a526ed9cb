// The reader of archives. An input is one file.
#include <unistd.h>

#include "base/files.h"
#include "trace/read/run.h"
#include "use_call.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace cudump;
  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / fmt::format("cudump-fuzz-{}.zip", getpid());
  if (!write_file(path, {reinterpret_cast<const char*>(data), size})) std::abort();
  if (const auto run = Run::open(path)) {
    CallUser use;
    for (const auto source = (*run)->read(); const Call* call = source->next();) use(*call);
    std::ranges::for_each((*run)->notices(), require_printable);
  } else {
    require_printable(run.error());
  }
  std::filesystem::remove(path);
  return 0;
}
