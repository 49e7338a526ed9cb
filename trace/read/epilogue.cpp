#include "trace/read/epilogue.h"

#include "base/compression.h"
#include "trace/format/rewrite.h"

namespace cudump {

void Epilogue::define(const std::string& folder, std::string_view what, const std::function<void(Encoder&)>& write) {
  definitions_ += encode([&](Encoder& out) {
    const auto map = out.open(Kind::map);
    out.key("define").text(what);
    out.key("process").text(folder);
    write(out);
    out.close(map);
  });
}

void Epilogue::add(const Value& definition) {
  definitions_ += encode([&](Encoder& out) { write_value(out, definition); });
}

std::string Epilogue::bytes() const { return compress(definitions_); }

Result<> Epilogue::read(std::string_view bytes,
                        const std::function<void(std::string_view folder, const Value& definition)>& visit) {
  constexpr size_t largest = size_t{1} << 30;
  const Result<std::string> plain = decompress(bytes, largest);
  CUDUMP_TRY(plain);
  for (std::string_view rest = *plain; !rest.empty();) {
    const std::optional<Value> definition = take_checked_value(rest);
    if (!definition) return fail("it has a malformed definition");
    visit(definition->find("process").body, *definition);
  }
  return {};
}

}  // namespace cudump
