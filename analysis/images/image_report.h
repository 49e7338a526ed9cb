// What a stored image holds. Only one of its entries is unpacked at a time.
#pragma once

#include "trace/read/run.h"

namespace cudump {

// Which module images the calls of a trace name, and which of their kernels were launched.
struct KernelUse {
  std::string signature;
  uint64_t launches = 0;
  uint64_t graph_nodes = 0;
};

using KernelUses = std::map<std::string, KernelUse>;  // by name

struct ImageUse {
  std::string hash;  // Empty if the recording has none.
  uint64_t size = 0;
  uint64_t first_seq = 0;
  std::string first_function;
  uint64_t calls = 0;
  uint64_t failed_calls = 0;
  KernelUses kernels;
};

struct ImageUses {
  std::vector<ImageUse> images;  // In the order of first use.
  KernelUses without_image;
};

ImageUses find_image_uses(Run& run);

struct EntryReport {
  std::string kind;  // ptx, cubin, ltoir or unknown
  std::string architecture;
  std::string packing;
  uint64_t size = 0;  // Unpacked, or as stored if it cannot be.
  std::string source_name;
  std::string problem;
  std::string file;  // Its name in the folder that it was extracted to.
};

struct ImageReport {
  std::string problem;  // Why nothing is known of its contents.
  std::string format;
  size_t fatbins = 0;
  std::vector<EntryReport> entries;
  KernelUses kernels;                     // Launched or not.
  std::vector<std::string> write_errors;  // One for each entry that could not be extracted.
};

// Extracts each entry too, unless the folder is empty. It must exist, and no file in it is replaced.
ImageReport report_image(const Run& run, const ImageUse& use, const std::filesystem::path& extract_to);

// Images as `cudump modules` lists them.
std::string image_title(const ImageUse& use);
void append_kernels_text(std::string& out, const KernelUses& kernels);
void append_image_text(std::string& out, const ImageUse& use, const ImageReport& image);
void append_image_json(std::string& out, const ImageUse& use, const ImageReport& image);

}  // namespace cudump
