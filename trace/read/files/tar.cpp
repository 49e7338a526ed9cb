// A tar file, plain or in gzip, or one file in gzip. It cannot be read out of order, so it is unpacked once, into a
// temporary file with no name.
#include <archive.h>
#include <archive_entry.h>

#include "base/text.h"
#include "trace/read/files/trace_files.h"

namespace cudump {
namespace {

class TarFiles final : public ArchiveFiles {
 public:
  explicit TarFiles(const std::filesystem::path& path) : ArchiveFiles(path) {}

  Result<> unpack_all(const std::filesystem::path& path) {
    const std::unique_ptr<archive, decltype(&archive_read_free)> reader(archive_read_new(), archive_read_free);
    archive_read_support_filter_gzip(reader.get());
    archive_read_support_format_tar(reader.get());
    archive_read_support_format_raw(reader.get());
    int status = archive_read_open_filename(reader.get(), path.c_str(), piece_size);
    for (archive_entry* entry = nullptr; status >= ARCHIVE_WARN;) {
      status = archive_read_next_header(reader.get(), &entry);
      if (status == ARCHIVE_EOF) return find_top();
      if (status < ARCHIVE_WARN || archive_entry_filetype(entry) != AE_IFREG || !archive_entry_pathname(entry))
        continue;
      const uint64_t start = unpacked_.size();
      const auto copied = copy_member(reader.get());
      if (!copied) return cannot_read(copied.error());
      CUDUMP_TRY(add(archive_entry_pathname(entry), {start, 0, unpacked_.size() - start}));
    }
    return cannot_read(damage(reader.get()));
  }

 private:
  static constexpr size_t piece_size = size_t{1} << 20;
  static constexpr uint64_t largest_content = uint64_t{64} << 30;

  static std::string damage(archive* reader) {
    const char* cause = archive_error_string(reader);
    return fmt::format("it is cut short or damaged ({})", printable(cause ? cause : "no cause is known"));
  }

  Result<> copy_member(archive* reader) {
    while (true) {
      const ssize_t count = archive_read_data(reader, piece_.data(), piece_.size());
      if (count == 0) return {};
      if (count < 0) return tl::unexpected(damage(reader));
      if (unpacked_.size() > largest_content) return fail("it unpacks to more than {}", size_text(largest_content));
      CUDUMP_TRY(unpacked_.append({piece_.data(), static_cast<size_t>(count)}));
    }
  }

  Result<FileBytes> unpack(const Member& member, size_t wanted) const override {
    return unpacked_.map(member.place, std::min<uint64_t>(member.size, wanted));
  }

  TemporaryFile unpacked_;
  std::string piece_ = std::string(piece_size, '\0');
};

}  // namespace

Result<std::unique_ptr<TraceFiles>> open_tar(const std::filesystem::path& path) {
  constexpr size_t magic_at = 257;
  const FileBytes start = map_file(path, 2 * magic_at).value_or(FileBytes{});
  const bool is_tar = start.bytes.size() > magic_at && start.bytes.substr(magic_at).starts_with("ustar");
  if (!is_tar && !start.bytes.starts_with("\x1f\x8b")) return nullptr;
  auto files = std::make_unique<TarFiles>(path);
  CUDUMP_TRY(files->unpack_all(path));
  return files;
}

}  // namespace cudump
