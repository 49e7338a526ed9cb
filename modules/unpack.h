#pragma once

#include <memory>
#include <tl/expected.hpp>

#include "modules/entries.h"

namespace cudump::modules {

constexpr uint64_t max_unpacked_size = uint64_t{1} << 30;

struct Unpacked {
  std::string_view bytes;           // PTX comes without its NUL.
  std::unique_ptr<char[]> storage;  // Null where the bytes are the entry's own.
};

tl::expected<Unpacked, std::string> unpack(const Entry& entry);

}  // namespace cudump::modules
