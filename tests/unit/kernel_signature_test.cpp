#include <doctest/doctest.h>

#include <ostream>

#include "trace/calls/kernel.h"

namespace cudump {
namespace {

std::vector<Kind> kinds_of(const std::string& signature, const std::vector<uint32_t>& sizes,
                           const std::vector<std::string>& ptx = {}) {
  Kernel kernel{"", signature};
  for (const uint32_t size : sizes) kernel.parameters.push_back({0, size});
  assign_parameter_kinds(kernel, ptx);
  std::vector<Kind> kinds;
  kinds.reserve(sizes.size());
  for (const KernelParameter& parameter : kernel.parameters) kinds.push_back(parameter.kind);
  return kinds;
}

}  // namespace

TEST_CASE("only a mangled name is demangled") {
  CHECK(kernel_signature("f") == "f");
  CHECK(kernel_signature("_Zbroken") == "_Zbroken");
  CHECK(kernel_signature("_Z4fillIfEvPT_S0_") == "fill<float>(float*, float)");
}

TEST_CASE("commas inside a type do not split it") {
  CHECK(kinds_of(
            "(anonymous namespace)::k<4, f(int, int)::{lambda(float, float)#1}>(unsigned long, "
            "f(int, int)::{lambda(float, float)#1}, std::array<char*, 2ul>, float const* restrict, A<(1)>(2)>, bool)",
            {8, 1, 16, 8, 8, 1})
            .at(5) == Kind::word);  // the stray > leaves nothing typed, not something typed wrongly
  CHECK(kinds_of("k<4, f(int, int)::{lambda(float, float)#1}>(unsigned long, f(int, int)::{lambda(float, float)#1}, "
                 "std::array<char*, 2ul>, float const* restrict, std::array<char*, 1ul>, bool)",
                 {8, 1, 16, 8, 8, 1}) ==
        std::vector{Kind::unsigned_int, Kind::word, Kind::opaque, Kind::device_pointer, Kind::word, Kind::boolean});
}

TEST_CASE("PTX types serve where the name has none, and then sizes") {
  CHECK(kinds_of("k", {8, 4, 4, 4, 3}, {"u64", "f32", "s32", "", ""}) ==
        std::vector{Kind::hex, Kind::float32, Kind::signed_int, Kind::word, Kind::opaque});
}

}  // namespace cudump
