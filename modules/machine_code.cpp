#include "modules/machine_code.h"

#include <algorithm>

#include "base/numbers.h"

namespace cudump::modules {
namespace {

struct Instruction {
  uint64_t low, high;

  uint32_t field(unsigned first, unsigned width) const {
    return static_cast<uint32_t>((first < 64 ? low >> first : high >> (first - 64)) & ((uint64_t{1} << width) - 1));
  }
};

constexpr uint32_t load_constant = 0xb82, load_uniform = 0x7ac;  // LDC, and from sm_100 on LDCU
constexpr uint32_t zero_register = 0xff, size_of_16_bytes = 6;

bool names_constant(const Instruction& instruction, int architecture) {
  const uint32_t opcode = instruction.field(0, 12);
  if (opcode == load_constant || (architecture >= 100 && opcode == load_uniform))
    return instruction.field(24, 8) == zero_register;
  // Until then, arithmetic can take its second or third source from a bank.
  constexpr uint32_t third_source = 3, second_source = 5, first_other_operation = 0x140;
  const uint32_t form = opcode >> 9;
  const bool is_bindless = instruction.field(91, 1) != 0;
  return architecture < 100 && (form == third_source || form == second_source) &&
         (opcode & 0x1ff) < first_other_operation && !is_bindless;
}

}  // namespace

std::vector<uint32_t> constants_loaded_by(std::string_view code, int architecture) {
  std::vector<uint32_t> offsets;
  for (; architecture >= 70 && code.size() >= sizeof(Instruction); code.remove_prefix(sizeof(Instruction))) {
    const auto instruction = load<Instruction>(code.data());
    if (!names_constant(instruction, architecture) || instruction.field(54, 5) != 0) continue;
    const bool is_uniform = architecture >= 100 && instruction.field(0, 12) == load_uniform;
    offsets.push_back(is_uniform ? instruction.field(37, 16) : instruction.field(38, 16));
    if (is_uniform && instruction.field(73, 3) == size_of_16_bytes)
      offsets.push_back(offsets.back() + sizeof(uint64_t));
  }
  std::ranges::sort(offsets);
  offsets.erase(std::ranges::unique(offsets).begin(), offsets.end());
  return offsets;
}

}  // namespace cudump::modules
