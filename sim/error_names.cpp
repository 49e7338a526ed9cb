// The names of results, taken from the compiler so that they follow the header.
#include <array>
#include <string_view>
#include <utility>

#include "sim/api.h"

namespace cudump::sim {
namespace {

using Name = std::array<char, 64>;

// Empty for a value with no enumerator, which the compiler spells as a cast.
constexpr Name name_in(std::string_view signature) {
  const std::string_view value = signature.substr(signature.rfind(' ') + 1);
  Name name{};
  if (value.starts_with("CUDA_")) value.copy(name.data(), value.size() - 1);
  return name;
}

template <CUresult result>
constexpr const char* signature_with() {
  return __PRETTY_FUNCTION__;
}

template <int... values>
constexpr auto name_all(std::integer_sequence<int, values...> /*unused*/) {
  return std::array<Name, sizeof...(values)>{name_in(signature_with<static_cast<CUresult>(values)>())...};
}

constexpr auto names = name_all(std::make_integer_sequence<int, CUDA_ERROR_UNKNOWN + 1>{});

}  // namespace

SIM_API cuGetErrorName(CUresult error, const char** text) {
  SIM_REQUIRE(text, INVALID_VALUE);
  const auto index = static_cast<size_t>(error);
  *text = index < names.size() && names[index][0] ? names[index].data() : nullptr;
  return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

SIM_API cuGetErrorString(CUresult error, const char** text) { return cuGetErrorName(error, text); }

}  // namespace cudump::sim
