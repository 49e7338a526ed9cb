#include "base/files.h"
#include "replay/capture/elements.h"

namespace cudump::replay {

Result<> write_npy(const std::filesystem::path& path, std::string_view bytes, const ElementType& type) {
  if (bytes.size() % type.size != 0) return write_npy(path, bytes, ElementType::byte());
  constexpr std::string_view magic{"\x93NUMPY\x01\x00\x76\x00", 10};  // version 1.0, and the header's length
  std::string file = fmt::format("{}{:<117}\n", magic,
                                 fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({},), }}",
                                             type.npy_type, bytes.size() / type.size));
  const size_t saved_size = type.npy_type.back() - '0';
  if (saved_size == type.size) return write_file(path, file.append(bytes));
  // A bf16 is the upper half of an f32.
  for (size_t at = 0; at < bytes.size(); at += type.size)
    file.append(saved_size - type.size, '\0') += bytes.substr(at, type.size);
  return write_file(path, file);
}

}  // namespace cudump::replay
