#include "modules/machine_code.h"

#include <doctest/doctest.h>

#include <array>
#include <string>

namespace cudump::modules {
namespace {

using Offsets = std::vector<uint32_t>;

constexpr uint64_t load_constant = 0xb82, move_from_bank = 0xa02, move_register = 0x202, no_index = 0xff;

std::string instruction(uint64_t opcode, uint64_t offset, uint64_t bank = 0, uint64_t index = no_index) {
  const std::array<uint64_t, 2> words{opcode | index << 24 | offset << 38 | bank << 54, 0};
  return {reinterpret_cast<const char*>(words.data()), sizeof words};
}

TEST_CASE("the parameters that machine code names are found, each once") {
  const std::string code =
      instruction(load_constant, 0x218) + instruction(move_from_bank, 0x210) + instruction(load_constant, 0x218);
  CHECK(constants_loaded_by(code, 90) == Offsets{0x210, 0x218});
  CHECK(constants_loaded_by(code, 100) == Offsets{0x218});
  CHECK(constants_loaded_by(code, 61).empty());
  CHECK(constants_loaded_by(code.substr(0, 31), 90) == Offsets{0x218});
}

TEST_CASE("another bank, an index and a register name no parameter") {
  const std::string code = instruction(load_constant, 0x210, 3) + instruction(load_constant, 0x210, 0, 4) +
                           instruction(move_register, 0x210);
  CHECK(constants_loaded_by(code, 90).empty());
}

}  // namespace
}  // namespace cudump::modules
