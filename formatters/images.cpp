#include <climits>

#include "base/files.h"
#include "base/undisturbed.h"
#include "formatters/by_hand.h"
#include "formatters/catalogue.h"
#include "modules/extent.h"
#include "trace/format/blobs.h"

namespace cudump {
namespace {

// `write_source` writes the argument as the program gave it.
template <class Locate, class WriteSource>
void write_saved(ValueWriter& out, const void* source, const Locate& locate, const WriteSource& write_source) {
  const Undisturbed program;
  std::string hash;
  size_t size = 0;
  try {
    const modules::Extent extent = catalogue && source ? locate() : modules::Extent{};
    for (const std::string_view part : extent.parts) size += part.size();
    if (size != 0) hash = catalogue->save_image(source, extent.parts, extent.problem);
  } catch (const std::bad_alloc&) {
    hash.clear();
  }
  if (hash.empty()) return write_source();
  out.within(Kind::image, [&] {
    write_source();
    out.unsigned_int(size);
    out.text(hash);
  });
}

}  // namespace

void write_image(ValueWriter& out, const void* image) noexcept {
  write_saved(
      out, image, [&] { return modules::find_extent(image, readable_prefix); },
      [&] { out.scalar(Kind::host_pointer, bits_of(image)); });
}

void write_sized_image(ValueWriter& out, const void* image, size_t size) noexcept {
  const auto locate = [&] {
    const size_t readable = readable_prefix(image, std::min(size, max_blob_size));
    return modules::Extent{{{static_cast<const char*>(image), readable}},
                           readable == size ? "" : fmt::format("only {} of its {} bytes can be read", readable, size)};
  };
  write_saved(out, image, locate, [&] { out.scalar(Kind::host_pointer, bits_of(image)); });
}

void write_image_file(ValueWriter& out, const char* path) noexcept {
  FileBytes file;
  const auto locate = [&] {
    // Only a regular file: reading a pipe would take the bytes from the driver.
    const std::string name(path, readable_string_length(path, PATH_MAX));
    std::error_code ignored;
    if (std::filesystem::is_regular_file(name, ignored))
      file = read_file(name, max_blob_size).map(FileBytes::owning).value_or(FileBytes{});
    return modules::Extent{{file.bytes}, ""};
  };
  write_saved(out, path, locate, [&] { out.c_string(path, PATH_MAX, unconfirmed_input); });
}

}  // namespace cudump
