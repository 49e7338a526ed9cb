#include "formatters/call_formatter.h"

#include "formatters/catalogue.h"

namespace cudump {
namespace {

using Form = ArgumentFormatter::Form;

[[gnu::always_inline]] inline void write_number(ValueWriter& out, const ArgumentFormatter& number, const char* at) {
  uint64_t bits = number.size == 4   ? load<uint32_t>(at)
                  : number.size == 8 ? load<uint64_t>(at)
                                     : load_number(at, number.size);
  const unsigned unused = 64 - 8 * number.size;
  if (number.is_signed) bits = static_cast<int64_t>(bits << unused) >> unused;
  if (number.kind == Kind::signed_int) bits = zigzag(static_cast<int64_t>(bits));
  if (number.kind == Kind::boolean) bits = bits != 0;
  if (has_type(number.kind))
    out.tagged_with(static_cast<uint8_t>(number.kind), bits, number.type, sizeof number.type);
  else
    out.tagged(static_cast<uint8_t>(number.kind), bits);
}

}  // namespace

Postponed CallFormatter::before(ValueWriter& out, void* args) const {
  uint64_t incomplete = 0;
  for (size_t index = 0; index + 1 < formatters.size(); ++index) {
    const ArgumentFormatter& argument = formatters[index];
    const char* const at = static_cast<const char*>(args) + argument.offset;
    if (argument.form == Form::number) {
      write_number(out, argument, at);
    } else if (argument.form < Form::code_before) {
      out.tagged(static_cast<uint8_t>(Kind::unread), load<uintptr_t>(at));
    } else {
      code(out, args, index);
      incomplete |= uint64_t{std::exchange(out.is_incomplete, false)} << (index % 64);
    }
  }
  return {incomplete, out.needs_layout, static_cast<uint16_t>(out.last_kernel ? out.last_kernel->id : 0)};
}

void CallFormatter::after(ValueWriter& out, void* args, Postponed postponed) const {
  const auto* const frame = static_cast<const char*>(args);
  const size_t count = formatters.size() - 1;
  if (formatters[count].form == Form::number)
    write_number(out, formatters[count], frame + formatters[count].offset);
  else
    code(out, args, count);
  const uint64_t written_again = has_more_after | overridden | postponed.arguments;
  for (uint64_t rest = written_again; rest != 0; rest &= rest - 1) {
    const size_t index = std::countr_zero(rest);
    const ArgumentFormatter& argument = formatters[index];
    if (overridden >> index & 1) [[unlikely]] {
      override(out, args, index);
    } else if (argument.form == Form::code) {
      code(out, args, index);
    } else if (argument.form >= Form::code_before) {
      out.index(index);
      code(out, args, index);
    } else {
      const auto* const pointer = load<const char*>(frame + argument.offset);
      out.index(index);
      if (out.can_read(pointer, argument.size, {.output = true, .annotated = argument.form == Form::output}))
        write_number(out, argument, pointer);
      else
        out.unread(pointer);
    }
  }
}

}  // namespace cudump
