#include "analysis/memory/lines.h"

#include "base/text.h"

namespace cudump::memory {

LineId Lines::of_tensor(uint32_t python_stack) {
  const auto [known, is_new] = by_python_stack_.try_emplace(python_stack);
  if (is_new) known->second = id_of(stacks_.origin_of(process_, python_stack), "with no Python line");
  return known->second;
}

LineId Lines::of_allocation(const Call& call, const Function& maker) {
  return id_of(stacks_.origin_of(call), "by " + maker.name);
}

LineId Lines::id_of(const Origin& origin, std::string_view otherwise) {
  const std::string place = origin ? origin.text() : printable(otherwise);
  // Files of one name in different folders read the same.
  const auto [known, is_new] = by_text_.try_emplace(place + origin.whole_line(), lines_.size());
  if (is_new) lines_.push_back({origin, place});
  return known->second;
}

}  // namespace cudump::memory
