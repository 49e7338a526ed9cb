#include "replay/capture/contents.h"

#include "base/text.h"
#include "base/text_file.h"
#include "modules/extent.h"
#include "modules/kernels.h"
#include "modules/symbols.h"
#include "trace/read/blob_reader.h"

namespace cudump::replay {
namespace {

Result<> check_buffers(const Capture& capture) {
  std::map<uint64_t, uint64_t> ends;
  uint64_t total = 0;
  for (const Capture::Buffer& buffer : capture.buffers) {
    if (buffer.size > largest_capture - total) return fail("it has more than {}", size_text(largest_capture));
    total += buffer.size;
    if (buffer.size == 0 || buffer.address >> 57 != 0) return fail("it is damaged: a buffer has no valid place");
    if (buffer.global.empty() && !ends.emplace(buffer.address, buffer.address + buffer.size).second)
      return fail("it is damaged: two buffers overlap");
  }
  const auto overlap = [](const auto& one, const auto& next) { return one.second > next.first; };
  if (std::ranges::adjacent_find(ends, overlap) != ends.end()) return fail("it is damaged: two buffers overlap");
  return {};
}

Result<std::string> load_buffer(const TraceFiles& trace, const std::vector<std::string>& chunks, uint64_t size) {
  if (chunks.size() != (size + Capture::chunk_size - 1) / Capture::chunk_size) return fail("parts of it are missing");
  std::string bytes;
  for (const std::string& hash : chunks) {
    if (is_content_hash(hash) && find_blob(trace, hash).empty())
      return fail("the trace lacks its blob {}, as after pack --no-buffers", hash);
    const auto chunk = load_blob(trace, hash);
    if (!chunk) return tl::unexpected(chunk.error());
    if (chunk->bytes.size() != std::min(Capture::chunk_size, size - bytes.size()))
      return fail("a part of it has the wrong size");
    bytes += chunk->bytes;
  }
  return bytes;
}

// The driver reads as many parameters as the module says, of the sizes that it says.
Result<> check_layout(const std::string& image, const Capture& capture) {
  const std::vector<modules::KernelLayout> layouts = modules::kernel_layouts(image, capture.kernel);
  if (layouts.empty()) return {};  // the driver has the last word, and may read what cudump cannot
  const auto size_of = [](const std::string& bytes) { return bytes.size(); };
  if (std::ranges::equal(layouts[0].parameters, capture.launch.parameters, {}, &modules::Parameter::size, size_of))
    return {};
  return fail("the module's kernel takes other parameters than the {} recorded", capture.launch.parameters.size());
}

}  // namespace

Result<> check_whole(std::string_view image) {
  const modules::Format format = modules::format_of(image);
  if (format == modules::Format::ptx) return {};
  if (format != modules::Format::elf && format != modules::Format::fatbin) return fail("it is no PTX, cubin or fatbin");
  static thread_local const char* end = nullptr;
  end = image.data() + image.size();
  const auto readable = [](const void* start, size_t size) {
    return std::min<size_t>(size, std::max<ptrdiff_t>(end - static_cast<const char*>(start), 0));
  };
  const modules::Extent extent = modules::find_extent(image.data(), readable);
  return extent.problem.empty() ? Result<>() : fail("it is not whole: {}", extent.problem);
}

Result<Contents> Contents::load(const TraceFiles& trace, const Capture& capture, bool with_outputs,
                                const std::string& other_image) {
  if (with_outputs && !capture.lack.empty())
    return fail("it is incomplete, with no outputs: {} (--no-compare launches it anyway)", capture.lack);
  if (auto checked = check_buffers(capture); !checked) return tl::unexpected(checked.error());
  Contents contents{other_image};
  if (other_image.empty()) {
    const auto image = load_blob(trace, capture.image);
    const Result<> whole = image.and_then([&](const FileBytes& blob) {
      contents.image = blob.bytes;
      return check_whole(contents.image);
    });
    if (!whole) return fail("its module cannot be used: {}", whole.error());
  }
  if (auto checked = check_layout(contents.image, capture); !checked) return tl::unexpected(checked.error());

  for (size_t index = 0; index < capture.buffers.size(); ++index) {
    const Capture::Buffer& buffer = capture.buffers[index];
    auto before = load_buffer(trace, buffer.before, buffer.size);
    auto after = with_outputs && before ? load_buffer(trace, buffer.after, buffer.size) : std::string();
    if (!before || !after) return fail("buffer {} cannot be read: {}", index, before ? after.error() : before.error());
    contents.before.push_back(std::move(*before));
    if (with_outputs) contents.after.push_back(std::move(*after));
  }
  return contents;
}

Result<std::string> read_module_file(const std::filesystem::path& path) {
  auto image = read_file(path, modules::max_image_size);
  if (!image) return image;
  const modules::Format format = modules::format_of(*image);
  if (format != modules::Format::elf && format != modules::Format::fatbin) {
    const FileBytes decoded = decode_text(FileBytes::owning(std::move(*image)));
    image->clear();
    for (std::string_view text = decoded.bytes; !text.empty();) image->append(take_line(text)).append("\n");
    if (!modules::is_ptx(*image)) return fail("{} is no PTX, cubin or fatbin", path.string());
  } else if (auto whole = check_whole(*image); !whole) {
    return fail("cannot use {}: {}", path.string(), whole.error());
  }
  return image;
}

}  // namespace cudump::replay
