#include "sim/kernels/image.h"

#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "modules/extent.h"
#include "modules/kernels.h"
#include "modules/symbols.h"

namespace cudump::sim {
namespace {

constexpr int architecture = 90;

// So that an image with a false size does not fault. Where the kernel will not say, memory counts as readable.
size_t readable_prefix(const void* address, size_t size) {
  constexpr size_t page = 4096;
  char* start = static_cast<char*>(const_cast<void*>(address));
  for (size_t at = 0; at < size; at += page - reinterpret_cast<uintptr_t>(start + at) % page) {
    char byte = 0;
    const iovec to{&byte, 1};
    const iovec from{start + at, 1};
    if (process_vm_readv(getpid(), &to, 1, &from, 1, 0) < 0 && errno == EFAULT) return at;
  }
  return size;
}

Image image_with(Image::Format format, const modules::Symbols& symbols) {
  Image image{.format = format};
  for (const modules::KernelLayout& layout : symbols.kernels) {
    ImageKernel& kernel = image.kernels.emplace_back(ImageKernel{.name = layout.name});
    for (const modules::Parameter& each : layout.parameters) kernel.parameters.push_back({each.offset, each.size});
  }
  for (const modules::Global& global : symbols.globals) image.globals.push_back({global.name, global.size});
  return image;
}

Image read_binary(const void* data) {
  std::string blob;
  for (const std::string_view part : modules::find_extent(data, readable_prefix).parts) blob += part;
  return image_with(Image::Format::binary, modules::image_symbols(blob, {}, architecture));
}

}  // namespace

Image read_image(const void* data) {
  const auto* text = static_cast<const char*>(data);
  // strnlen, because text may be shorter than a magic number.
  const modules::Format format = modules::format_of({text, strnlen(text, 4)});
  if (format == modules::Format::wrapper || format == modules::Format::fatbin || format == modules::Format::elf) {
    return read_binary(data);
  }
  if (!modules::is_ptx(text)) return {.error = "error: not PTX, a cubin or a fatbin"};
  const auto symbols = modules::read_ptx(text);
  if (!symbols) return {.format = Image::Format::ptx, .error = "error: " + symbols.error()};
  return image_with(Image::Format::ptx, *symbols);
}

}  // namespace cudump::sim
