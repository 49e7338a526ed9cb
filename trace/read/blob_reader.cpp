#include "trace/read/blob_reader.h"

#include <unistd.h>

#include "base/compression.h"
#include "base/text.h"
#include "trace/format/folder.h"

namespace cudump {

namespace fs = std::filesystem;

fs::path find_blob(const TraceFiles& files, std::string_view hash) {
  for (const fs::path& name : {blob_path("", hash), compressed_blob_path("", hash)})
    if (is_content_hash(hash) && files.has(name)) return name;
  return {};
}

Result<FileBytes> load_blob(const TraceFiles& files, std::string_view hash) {
  if (!is_content_hash(hash)) return fail("\"{}\" is not the name of a blob", printable(hash));
  auto blob = files.read(blob_path("", hash));
  if (!blob) {
    const auto frame = files.read(compressed_blob_path("", hash));
    if (!frame) return blob;
    blob = decompress(frame->bytes, max_blob_size).map(FileBytes::owning);
  }
  if (!blob || content_hash(blob->bytes) != hash) return fail("{}/{} is cut or damaged", blobs_folder, hash);
  return blob;
}

}  // namespace cudump
