// The kernels of computes.cpp. host_kernels.cpp implements them for the simulator.
#pragma once

#include <cstdint>

namespace cudump {

// Only the declarations count, and whether `scale` has a mul or an add.
constexpr const char* host_kernels_ptx = R"(
.version 8.0
.target sm_90
.address_size 64
.global .align 4 .u32 counter;
.global .align 8 .u64 destination;
.visible .entry scale(.param .u64 x, .param .f32 k, .param .u32 n) { mul.f32 %f, %f, %k; }
.visible .entry chase(.param .align 8 .b8 walk[24]) { ret; }
.visible .entry packed(.param .align 1 .b8 both[9]) { ret; }
.visible .entry tally() { ret; }
.visible .entry shape(.param .u64 out) { ret; }
.visible .entry fill(.param .u64 out, .param .u32 byte, .param .u32 n) { ret; }
.visible .entry die(.param .u64 out) { ret; }
)";

struct ListNode {
  ListNode* next;
  float value, unused;
};

// `chase` adds up the list, and gives the sum and the last node.
struct Walk {
  uint64_t unused;
  const ListNode* head;
  ListNode* result;
};

}  // namespace cudump
