#pragma once

#include <algorithm>
#include <cstdlib>

#include "formatters/render/call_json.h"
#include "formatters/render/call_text.h"
#include "trace/effects/effects.h"

namespace cudump {

inline void require_printable(std::string_view text) {
  if (std::ranges::any_of(text, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; })) std::abort();
}

// Does with a call what the commands do: text, JSON and effects.
class CallUser {
 public:
  void operator()(const Call& call) {
    std::string text;
    lines_.append(text, call);
    text.pop_back();
    append_call(text, call, true);
    JsonWriter json(text);
    write_call_fields(json, call);
    require_printable(text);
    effects_.for_each(call, [](const ResolvedEffect& effect) {
      for (const Value& value : effect.values) plain_value(value);
    });
  }

 private:
  LineFormat lines_{{true, true, true}};
  EffectReader effects_;
};

}  // namespace cudump
