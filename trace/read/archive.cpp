#include "trace/read/archive.h"

#include <fcntl.h>
#include <minizip/unzip.h>
#include <minizip/zip.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "base/text.h"
#include "trace/format/blobs.h"
#include "trace/format/folder.h"
#include "trace/read/segment_reader.h"

namespace cudump {
namespace {

namespace fs = std::filesystem;

constexpr size_t most_entries = 4'000'000, longest_name = 1024, piece_size = size_t{1} << 20;

// Damage may inflate to zeros, which would pass for unwritten room. Cut here, a segment says that it is cut.
FileBytes whole_records_of(FileBytes file) {
  SegmentReader reader(file);
  for (Record record{}; reader.next(record);) continue;
  file.bytes = file.bytes.substr(0, reader.offset());
  return file;
}

class ArchiveFiles final : public TraceFiles {
 public:
  explicit ArchiveFiles(const fs::path& path) : name_(printable(path.native())), zip_(unzOpen64(path.c_str())) {}

  Result<> read_index(std::string_view archive) {
    if (!zip_) return fail("cannot read {}: the ZIP file is cut short or damaged", name_);
    std::map<std::string, Entry> all;
    std::vector<std::string> roots;
    int status = unzGoToFirstFile(zip_.get());
    for (size_t count = 0; status == UNZ_OK; status = unzGoToNextFile(zip_.get()), ++count) {
      if (count == most_entries) return fail("cannot read {}: it has more than {} files", name_, most_entries);
      unz_file_info64 info{};
      std::array<char, longest_name + 1> text{};
      status = unzGetCurrentFileInfo64(zip_.get(), &info, text.data(), longest_name, nullptr, 0, nullptr, 0);
      if (status != UNZ_OK) break;
      std::string name = text.data();
      if ((info.flag & 1) != 0) return fail("cannot read {}: it has a password, so unzip it first", name_);
      if (!is_named_again(name, archive)) break;
      std::ranges::replace(name, '\\', '/');  // from Windows
      if (fs::path(name).filename() == marker_file) roots.push_back(name.substr(0, name.size() - marker_file.size()));
      Entry& entry = all[name] = {{}, info.uncompressed_size};
      unzGetFilePos64(zip_.get(), &entry.position);
    }
    if (status != UNZ_END_OF_LIST_OF_FILE) return fail("cannot read {}: the ZIP file's index is damaged", name_);
    if (roots.size() > 1) return fail("cannot read {}: it holds {} traces, so unzip it first", name_, roots.size());
    for (const auto& [name, entry] : all)
      if (!roots.empty() && name.starts_with(roots[0])) entries_[name.substr(roots[0].size())] = entry;
    return {};
  }

  Result<FileBytes> read(const fs::path& name) const override {
    const auto cannot = [&](std::string_view cause) {
      return fail("cannot read {} in {}: {}", printable(name.native()), name_, cause);
    };
    const auto found = entries_.find(name);
    if (found == entries_.end()) return cannot("there is no such file");
    const Entry& entry = found->second;
    if (entry.size > max_blob_size) return cannot("it has more than " + size_text(max_blob_size));
    const std::lock_guard lock(lock_);
    if (unzGoToFilePos64(zip_.get(), &entry.position) != UNZ_OK || unzOpenCurrentFile(zip_.get()) != UNZ_OK)
      return cannot("it is damaged, or compressed by another method than Deflate");
    // In pieces, so that a false size takes no memory.
    std::string bytes;
    for (int count = 1; count > 0 && bytes.size() < entry.size;) {
      const size_t have = bytes.size(), wanted = std::min<size_t>(entry.size - have, piece_size);
      bytes.resize(have + wanted);
      count = unzReadCurrentFile(zip_.get(), &bytes[have], wanted);
      bytes.resize(have + std::max(count, 0));
    }
    const bool is_whole = unzCloseCurrentFile(zip_.get()) == UNZ_OK && bytes.size() == entry.size;
    FileBytes file = FileBytes::owning(std::move(bytes));
    return is_whole ? file : whole_records_of(std::move(file));
  }

  bool has(const fs::path& name) const override { return entries_.contains(name); }
  bool may_grow() const override { return false; }

  std::vector<std::string> list(const fs::path& folder) const override {
    const std::string prefix = folder.empty() ? "" : folder.native() + '/';
    std::vector<std::string> names;
    for (auto at = entries_.lower_bound(prefix); at != entries_.end() && at->first.starts_with(prefix); ++at) {
      std::string name = at->first.substr(prefix.size(), at->first.find('/', prefix.size()) - prefix.size());
      if (!name.empty() && (names.empty() || names.back() != name)) names.push_back(std::move(name));
    }
    return names;
  }

 private:
  struct Entry {
    unz64_file_pos position;
    uint64_t size;
  };
  struct Close {
    void operator()(void* zip) const { unzClose(zip); }
  };

  // No checksum covers the index, and a file with a damaged name would just be absent. But a copy precedes its data.
  bool is_named_again(std::string_view name, std::string_view archive) {
    if (unzOpenCurrentFile2(zip_.get(), nullptr, nullptr, 1) != UNZ_OK) return true;  // read() says what is wrong
    const size_t name_end = unzGetCurrentFileZStreamPos64(zip_.get()) - unzGetLocalExtrafield(zip_.get(), nullptr, 0);
    unzCloseCurrentFile(zip_.get());
    return archive.substr(0, name_end).ends_with(name);
  }

  std::string name_;
  std::unique_ptr<void, Close> zip_;
  std::map<std::string, Entry> entries_;
  mutable std::mutex lock_;
};

}  // namespace

bool is_archive(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && map_file(path).value_or(FileBytes{}).bytes.starts_with("PK\3\4");
}

Result<std::unique_ptr<TraceFiles>> open_archive(const fs::path& path) {
  auto files = std::make_unique<ArchiveFiles>(path);
  CUDUMP_TRY(map_file(path).and_then([&](const FileBytes& file) { return files->read_index(file.bytes); }));
  return files;
}

Result<std::unique_ptr<ArchiveWriter>> ArchiveWriter::create(const fs::path& path) {
  // It is as private as the trace, and overwrites nothing.
  if (!Descriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)))
    return fail("cannot create {}: {}", printable(path.native()), error_text());
  auto writer = std::make_unique<ArchiveWriter>(path);
  writer->zip_ = zipOpen64(path.c_str(), APPEND_STATUS_CREATE);
  if (!writer->zip_) return writer->trouble();
  return writer;
}

ArchiveWriter::~ArchiveWriter() {
  if (zip_) zipClose(zip_, nullptr);
  if (!is_finished_) unlink(path_.c_str());
}

tl::unexpected<std::string> ArchiveWriter::trouble() const {
  return fail("cannot write {}: {}", printable(path_.native()), error_text());
}

Result<> ArchiveWriter::add(const fs::path& name, std::string_view bytes, bool compress) {
  const zip_fileinfo undated{{.tm_mday = 1, .tm_year = 1980}};
  const bool needs_zip64 = bytes.size() >= UINT32_MAX / 2;
  if (zipOpenNewFileInZip64(zip_, name.c_str(), &undated, nullptr, 0, nullptr, 0, nullptr, compress ? Z_DEFLATED : 0,
                            compress ? Z_DEFAULT_COMPRESSION : 0, needs_zip64) != ZIP_OK)
    return trouble();
  for (; !bytes.empty(); bytes.remove_prefix(std::min(bytes.size(), piece_size)))
    if (zipWriteInFileInZip(zip_, bytes.data(), std::min(bytes.size(), piece_size)) != ZIP_OK) return trouble();
  return zipCloseFileInZip(zip_) == ZIP_OK ? Result<>() : trouble();
}

Result<> ArchiveWriter::finish() {
  is_finished_ = zipClose(std::exchange(zip_, nullptr), nullptr) == ZIP_OK;
  return is_finished_ ? Result<>() : trouble();
}

}  // namespace cudump
