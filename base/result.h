#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <tl/expected.hpp>
#include <utility>

#define CUDUMP_TRY(result) \
  if (const auto& tried = (result); !tried) return tl::unexpected(tried.error())

namespace cudump {

// An error is one line for a person, and names its cause.
template <class T = void>
using Result = tl::expected<T, std::string>;

template <class... Args>
tl::unexpected<std::string> fail(fmt::format_string<Args...> format, Args&&... args) {
  return tl::unexpected<std::string>(fmt::format(format, std::forward<Args>(args)...));
}

inline std::string error_text(int code = errno) { return std::generic_category().message(code); }

}  // namespace cudump
