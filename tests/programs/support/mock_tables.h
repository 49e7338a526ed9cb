// The export tables that mock_driver.cpp offers.
#pragma once

#include <array>
#include <cstdint>

namespace cudump {

using TableId = std::array<unsigned char, 16>;

constexpr TableId context_storage_id = {0xc6, 0x93, 0x33, 0x6e, 0x11, 0x21, 0xdf, 0x11,
                                        0xa8, 0xc3, 0x68, 0xf3, 0x55, 0xd8, 0x95, 0x93};
constexpr TableId runtime_interface_id = {0x6b, 0xd5, 0xfb, 0x6c, 0x5b, 0xf4, 0xe7, 0x4a,
                                          0x89, 0x87, 0xd9, 0x39, 0x12, 0xfd, 0x9d, 0xf9};
constexpr TableId integrity_id = {0xd4, 0x08, 0x20, 0x55, 0xbd, 0xe6, 0x70, 0x4b,
                                  0x8d, 0x34, 0xba, 0x12, 0x3c, 0x66, 0xe1, 0xf2};
constexpr TableId unknown_id = {0x69, 0xa2, 0x8e, 0x9f, 0x24, 0x49, 0x8b, 0x47,
                                0xb0, 0x30, 0xc5, 0xda, 0x33, 0x0e, 0xa4, 0xe9};

using Word = std::uint64_t;

// Slots of the unknown table. Each result has a digit for each argument, so a lost or moved one shows.
constexpr int call_back_slot = 1;
using CallBack = Word(void (*)());
constexpr int mixed_slot = 2;
using Mixed = double(double, Word, float, double, double, double, double, double, double, double);
constexpr int empty_slot = 3;
constexpr int twelve_words_slot = 24;
using TwelveWords = Word(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

}  // namespace cudump
