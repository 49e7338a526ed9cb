#include "analysis/images/image_report.h"

#include <fcntl.h>
#include <unistd.h>

#include "modules/kernels.h"
#include "modules/unpack.h"
#include "trace/read/blob_reader.h"

namespace cudump {
namespace {

namespace fs = std::filesystem;

// A file that already has these bytes is no error, so that extracting can be repeated.
Result<> write_new_file(const fs::path& path, std::string_view bytes) {
  const auto cannot = [&](const std::string& cause) { return fail("cannot write {}: {}", path.native(), cause); };
  if (!within_file_size_limit(bytes.size())) return cannot(error_text());
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file) {
    if (errno != EEXIST) return cannot(error_text());
    if (const auto old = map_file(path); old && old->bytes == bytes) return {};
    return cannot("it exists with other contents, and is left as it is");
  }
  if (write_all(file.get(), bytes)) return {};
  const std::string cause = error_text();
  unlink(path.c_str());
  return cannot(cause);
}

// Made of the checked hash, numbers and fixed words: no text from the image goes into it.
std::string file_name(const std::string& hash, size_t number, const EntryReport& entry, bool is_raw) {
  return fmt::format("{}.{}{}{}.{}", hash, number, entry.architecture.empty() ? "" : ".", entry.architecture,
                     is_raw ? "raw" : entry.kind);
}

void add_entry(const modules::Entry& entry, const std::string& hash, const fs::path& extract_to, ImageReport& image) {
  const auto unpacked = modules::unpack(entry);
  const std::string_view bytes = unpacked ? unpacked->bytes : entry.payload;
  EntryReport& report = image.entries.emplace_back(EntryReport{.kind = format_name(entry.format),
                                                               .architecture = entry.target(),
                                                               .packing = packing_name(entry.packing),
                                                               .size = bytes.size(),
                                                               .source_name = std::string(entry.source_name)});
  const bool is_raw = !unpacked || entry.format == modules::Format::unknown;
  if (is_raw) {
    report.problem = unpacked ? "the entry is of an unknown kind" : unpacked.error();
  } else if (const auto symbols = modules::read_symbols(entry.format, bytes)) {
    for (const modules::KernelLayout& kernel : symbols->kernels) image.kernels.try_emplace(kernel.name);
  } else {
    report.problem = symbols.error();
  }
  if (extract_to.empty() || bytes.empty()) return;
  const std::string name = file_name(hash, image.entries.size(), report, is_raw);
  if (const auto written = write_new_file(extract_to / name, bytes)) {
    report.file = name;
  } else {
    image.write_errors.push_back(written.error());
  }
}

}  // namespace

ImageReport report_image(const Run& run, const ImageUse& use, const fs::path& extract_to) {
  ImageReport report{.kernels = use.kernels};
  const auto blob = load_blob(run.files(), use.hash);
  if (!blob) {
    report.problem =
        find_blob(run.files(), use.hash).empty() ? "not in the trace, as after --no-modules" : blob.error();
    return report;
  }
  const modules::Contents contents = modules::list_entries(blob->bytes);
  report.format = format_name(contents.fatbins > 0 ? modules::Format::fatbin : contents.entries.at(0).format);
  report.fatbins = contents.fatbins;
  for (const modules::Entry& entry : contents.entries) add_entry(entry, use.hash, extract_to, report);
  return report;
}

}  // namespace cudump
