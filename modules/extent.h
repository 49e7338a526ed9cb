// Finds where an image ends in a live process: most loaders are given a pointer and no size.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace cudump::modules {

constexpr size_t max_image_size = size_t{2} << 30;
constexpr size_t max_prelink_fatbins = 65536;
// What is kept where the size is unknown or absurd. More might be other data of the program.
constexpr size_t magic_size = 4;

struct Extent {
  std::vector<std::string_view> parts;  // Views of the process's memory. Several only for a version 2 wrapper.
  std::string problem;                  // Empty if the parts are the whole image.
};

// readable_prefix(address, size) says how many of those bytes, from the first, can be read. No others are.
Extent find_extent(const void* image, size_t (*readable_prefix)(const void*, size_t));

}  // namespace cudump::modules
