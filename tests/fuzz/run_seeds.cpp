// Stands in for libFuzzer: gives the target each file of a folder, once.
#include <filesystem>

#include "base/files.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

int main(int argc, char** argv) {
  size_t count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(argv[argc - 1])) {
    const std::string bytes = cudump::read_file(entry.path(), SIZE_MAX).value();
    LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
    ++count;
  }
  fmt::print("{} seeds\n", count);
}
