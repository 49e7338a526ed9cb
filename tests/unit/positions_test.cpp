// An off-by-one between an argument and its index would be silent, so it is ruled out for every function.
#include <set>

#include "formatters/call_formatter.h"
#include "lines.h"

namespace cudump::test {

TEST_CASE("every function writes each argument once, and its outputs under their own indices") {
  const Schema& schema = *process().schema;
  REQUIRE(schema.functions.size() == function_count);
  size_t outputs = 0;
  for (size_t id = 0; id < function_count; ++id) {
    const Function& function = schema.functions[id];
    CAPTURE(function.name);
    // Each word is another address in the first page, so the value of a pointer tells where it came from.
    std::array<uint64_t, 512> args{};
    for (size_t word = 0; word < 48; ++word) args[word] = word + 1;
    HeapRoom enter_room, leave_room;
    ValueWriter enter(enter_room, ValueWriter::Phase::before), leave(leave_room, ValueWriter::Phase::failed);
    call_formatters[id]->before(enter, args.data());
    call_formatters[id]->after(leave, args.data(), {});

    std::vector<Value> before;
    uint64_t last_address = 0;
    for (std::string_view rest = enter.written(); !rest.empty();) {
      const Value value = before.emplace_back(take_checked_value(rest).value());
      if (value.kind == Kind::unread || value.kind == Kind::host_pointer)
        CHECK(value.bits > std::exchange(last_address, value.bits));
    }
    REQUIRE(before.size() == function.arguments.size());
    std::string_view rest = leave.written();
    for (take_value(rest); !rest.empty(); ++outputs) {
      const auto index = static_cast<uint8_t>(rest[0]);
      rest.remove_prefix(1);
      const Value after = take_checked_value(rest).value();
      REQUIRE(index < before.size());
      if (after.kind == Kind::unread) CHECK(after.bits == before[index].bits);
    }
  }
  CHECK(outputs > 400);
}

}  // namespace cudump::test
