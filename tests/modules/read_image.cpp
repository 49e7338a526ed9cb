// read_image entries FILE: unpacks and decodes each entry. read_image symbols FILE ARCHITECTURE: prints the layouts.
#include <cstdio>
#include <fstream>
#include <sstream>

#include "modules/kernels.h"
#include "modules/unpack.h"

using namespace cudump::modules;

namespace {

void print_entries(std::string_view blob) {
  const Contents contents = list_entries(blob);
  std::printf("%zu fatbins\n", contents.fatbins);
  for (const Entry& entry : contents.entries) {
    const auto symbols =
        unpack(entry).and_then([&](const Unpacked& it) { return read_symbols(entry.format, it.bytes); });
    std::printf("%s %s %s\n", format_name(entry.format), entry.target().c_str(),
                symbols ? "ok" : symbols.error().c_str());
  }
}

void print_symbols(std::string_view blob, int architecture) {
  const Symbols symbols = image_symbols(blob, {}, architecture);
  for (const KernelLayout& kernel : symbols.kernels) {
    std::printf("%s", kernel.name.c_str());
    for (const Parameter& it : kernel.parameters) std::printf(" %u:%u:%s", it.offset, it.size, it.ptx_type.c_str());
    std::printf("\n");
  }
  for (const Global& global : symbols.globals) std::printf("%s[%zu]\n", global.name.c_str(), global.size);
}

}  // namespace

int main(int argc, char** argv) {
  std::ostringstream file;
  if (argc < 3 || !(file << std::ifstream(argv[2], std::ios::binary).rdbuf())) return 2;
  if (std::string_view(argv[1]) == "entries") {
    print_entries(file.view());
  } else {
    print_symbols(file.view(), argc > 3 ? std::stoi(argv[3]) : 0);
  }
}
