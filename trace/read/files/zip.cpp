#include "trace/read/files/zip.h"

#include <fcntl.h>
#include <minizip/unzip.h>
#include <minizip/zip.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "base/text.h"

namespace cudump {
namespace {

namespace fs = std::filesystem;

constexpr size_t longest_name = 1024, piece_size = size_t{1} << 20;
// A larger member is unpacked into a temporary file.
constexpr size_t most_in_memory = size_t{16} << 20;

class ZipFiles final : public ArchiveFiles {
 public:
  explicit ZipFiles(const fs::path& path)
      : ArchiveFiles(path), zip_(unzOpen64(path.c_str())), file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {}

  Result<> read_index() {
    if (!zip_) return cannot_read("the ZIP file is cut short or damaged");
    int status = unzGoToFirstFile(zip_.get());
    for (; status == UNZ_OK; status = unzGoToNextFile(zip_.get())) {
      unz_file_info64 info{};
      std::array<char, longest_name + 1> name{};
      status = unzGetCurrentFileInfo64(zip_.get(), &info, name.data(), longest_name, nullptr, 0, nullptr, 0);
      if (status != UNZ_OK) break;
      if ((info.flag & 1) != 0) return cannot_read("it has a password, so unzip it first");
      if (!is_named_again(name.data())) break;
      unz64_file_pos position{};
      unzGetFilePos64(zip_.get(), &position);
      CUDUMP_TRY(add(name.data(), {position.pos_in_zip_directory, position.num_of_file, info.uncompressed_size}));
    }
    return status == UNZ_END_OF_LIST_OF_FILE ? find_top() : cannot_read("the ZIP file's index is damaged");
  }

 private:
  Result<FileBytes> unpack(const Member& member, size_t wanted) const override {
    const std::lock_guard lock(lock_);
    const unz64_file_pos position{member.place, member.number};
    if (unzGoToFilePos64(zip_.get(), &position) != UNZ_OK || unzOpenCurrentFile(zip_.get()) != UNZ_OK)
      return fail("it is damaged, or compressed by another method than Deflate");
    // In pieces, so that a false size takes no memory.
    const uint64_t size = std::min<uint64_t>(member.size, wanted);
    TemporaryFile spilt;
    std::string bytes;
    for (int count = 1; count > 0 && spilt.size() + bytes.size() < size;) {
      const size_t have = bytes.size(), more = std::min<size_t>(size - spilt.size() - have, piece_size);
      bytes.resize(have + more);
      count = unzReadCurrentFile(zip_.get(), &bytes[have], more);
      bytes.resize(have + std::max(count, 0));
      if (spilt.size() + bytes.size() <= most_in_memory) continue;
      CUDUMP_TRY(spilt.append(bytes));
      bytes.clear();
    }
    const bool is_whole = unzCloseCurrentFile(zip_.get()) == UNZ_OK && spilt.size() + bytes.size() == size;
    Result<FileBytes> file = spilt.size() == 0 ? FileBytes::owning(std::move(bytes)) : spilt.map(0, spilt.size());
    if (file) file->is_damaged = !is_whole;
    return file;
  }

  struct Close {
    void operator()(void* zip) const { unzClose(zip); }
  };

  // No checksum covers the index, and a file with a damaged name would just be absent. But a copy precedes its data.
  bool is_named_again(std::string_view name) {
    if (unzOpenCurrentFile2(zip_.get(), nullptr, nullptr, 1) != UNZ_OK) return true;  // read() says what is wrong
    const size_t name_end = unzGetCurrentFileZStreamPos64(zip_.get()) - unzGetLocalExtrafield(zip_.get(), nullptr, 0);
    unzCloseCurrentFile(zip_.get());
    std::string copy(name.size(), '\0');
    return pread(file_.get(), copy.data(), copy.size(), static_cast<off_t>(name_end - name.size())) >= 0 &&
           copy == name;
  }

  std::unique_ptr<void, Close> zip_;
  Descriptor file_;
  mutable std::mutex lock_;
};

}  // namespace

Result<std::unique_ptr<TraceFiles>> open_zip(const fs::path& path) {
  if (map_file(path, 4).value_or(FileBytes{}).bytes != "PK\3\4") return nullptr;
  auto files = std::make_unique<ZipFiles>(path);
  CUDUMP_TRY(files->read_index());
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
