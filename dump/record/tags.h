// What is stored with a call, and is neither shown as an argument nor compared: Call::tag reads it.
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace cudump {

struct Tags {
  struct Tag {
    const char* key;
    uint64_t number;
  };

  std::array<Tag, 8> tags;
  size_t count = 0;

  void add(const char* key, uint64_t number) {
    if (count < tags.size()) tags[count++] = {key, number};
  }
};

// What hooks and the driver's log have left for the leave record of the call in hand.
struct LateTags {
  Tags numbers{};
  std::string reason, jit_log;  // These are stored only if it fails.
};

}  // namespace cudump
