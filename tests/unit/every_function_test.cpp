#include "every_function.h"

#include "lines.h"

namespace cudump::test {
namespace {

void format_every_function(MakePointer pointer, bool succeeded) {
  for (const AnyFunction& function : every_function) {
    INFO(std::string(function.name));
    const std::string text = render(function.id, function.make_arguments(pointer), [&] { return succeeded; }).text;
    CHECK(text.starts_with(function.name + std::string("(")));
  }
}

}  // namespace

TEST_CASE("no formatter reads past a buffer of the exact size") {
  format_every_function(ending_at_unmapped_page, true);
  format_every_function(ending_at_unmapped_page, false);
}

TEST_CASE("no formatter follows NULL") {
  format_every_function(null_pointer, true);
  format_every_function(null_pointer, false);
}

TEST_CASE("no formatter faults on the pointers of a failed call") { format_every_function(in_unmapped_page, false); }

}  // namespace cudump::test
