// The text-log parser. An input is one log, or two that are to be compared.
#include "base/text_file.h"
#include "trace/read/text_log/text_run.h"
#include "use_call.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace cudump;
  using text_log::TextRun;
  constexpr std::string_view separator = "<FILE>";
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  const size_t end = input.find(separator);
  TextRun a("a", decode_text({input.substr(0, end)}));
  TextRun b("b", decode_text({end == std::string_view::npos ? input : input.substr(end + separator.size())}));
  const std::array runs{&a, &b};
  if (const auto found = TextRun::find_common_ground(runs); !found) {
    require_printable(found.error());
    return 0;
  }
  CallUser use;
  for (TextRun* run : runs) {
    const auto source = run->read();
    while (const Call* call = source->next()) use(*call);
    std::ranges::for_each(run->notices(), require_printable);
  }
  return 0;
}
