// What a stored image holds. Only one of its entries is unpacked at a time.
#pragma once

#include "analysis/images/image_uses.h"

namespace cudump {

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
