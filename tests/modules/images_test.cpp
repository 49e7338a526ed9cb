// Images made here byte by byte. Those that nvcc makes are in tests/e2e/test_modules.py.
#include <doctest/doctest.h>
#include <elf.h>
#include <lz4.h>
#include <rapidcheck.h>
#include <zstd.h>

#include "modules/extent.h"
#include "modules/kernels.h"
#include "modules/unpack.h"

using namespace cudump::modules;

namespace {

const std::string ptx = R"(// .entry commented() {}
.version 8.0
.target sm_90a
.extern .entry elsewhere();
.visible .entry first(.param .u8 a, .param .align 8 .b8 b[12], .param .u64 .ptr .align 1 c) { { "}" } /* } */ }
.entry second(.param .f32 x) .maxntid 1, 1, 1 {}
)";

template <class T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string entry(const std::string& text, Packing packing, uint64_t declared_size = 0) {
  EntryHeader header{.kind = EntryHeader::ptx_kind, .version = 0x0101, .header_size = 64, .architecture = 90};
  std::string payload = text;
  if (packing != Packing::plain) {
    payload.resize(2 * text.size() + 100);
    header.compressed_size = packing == Packing::zstd
                                 ? ZSTD_compress(payload.data(), payload.size(), text.data(), text.size(), 1)
                                 : LZ4_compress_default(text.data(), payload.data(), static_cast<int>(text.size()),
                                                        static_cast<int>(payload.size()));
    header.flags = packing == Packing::zstd ? EntryHeader::zstd_flag : EntryHeader::lz4_flag;
    header.unpacked_size = declared_size ? declared_size : text.size();
    payload.resize(header.compressed_size);
  }
  payload.resize((payload.size() + 7) / 8 * 8);
  header.payload_size = payload.size();
  return bytes_of(header) + payload;
}

std::string fatbin(const std::string& body, uint64_t declared_size = 0) {
  return std::string(FatbinHeader::signature) + bytes_of(declared_size ? declared_size : body.size()) + body;
}

std::vector<std::string_view> readable;

size_t readable_prefix(const void* address, size_t size) {
  for (const std::string_view region : readable) {
    const uintptr_t offset = reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(region.data());
    if (offset < region.size()) return std::min(size, region.size() - offset);
  }
  return 0;
}

// The image is the first region.
Extent extent_in(std::vector<std::string_view> regions) {
  readable = std::move(regions);
  return find_extent(readable[0].data(), readable_prefix);
}

std::string layouts(std::string_view blob, std::string_view only_name = {}) {
  std::string text;
  for (const KernelLayout& kernel : kernel_layouts(blob, only_name)) {
    text += kernel.name;
    for (const Parameter& it : kernel.parameters) text += " " + std::to_string(it.offset) + ":" + it.ptx_type;
    text += ";";
  }
  return text;
}

std::string unpack_error(const std::string& one_entry) {
  const std::string blob = fatbin(one_entry);
  const auto unpacked = unpack(list_entries(blob).entries.at(0));
  return unpacked ? "" : unpacked.error();
}

size_t any_below(size_t limit) { return *rc::gen::resize(100, rc::gen::inRange<size_t>(0, limit)); }
Packing any_packing() { return static_cast<Packing>(any_below(3)); }

}  // namespace

TEST_CASE("PTX gives the kernels that it defines, with offsets and types") {
  CHECK(layouts(ptx) == "first 0:u8 8: 24:u64;second 0:f32;");
  CHECK(layouts("\xEF\xBB\xBF" + ptx, "second") == "second 0:f32;");
  CHECK(layouts(ptx, "commented").empty());
  CHECK(list_entries(ptx).entries.at(0).target() == "sm_90a");
}

TEST_CASE("a lookup finds what a listing does, even after a malformed variable") {
  const std::string text = ".version 8.0 .global ( .b8 x; .entry after() {}";
  CHECK(layouts(text) == "after;");
  CHECK(layouts(text, "after") == "after;");
}

TEST_CASE("text ends after its NUL, or with a problem where memory does") {
  const std::string memory = ptx + '\0' + "other";
  CHECK(extent_in({memory}).parts.at(0).size() == ptx.size() + 1);
  CHECK(extent_in({memory}).problem.empty());
  CHECK(extent_in({ptx}).parts.at(0) == ptx);
  CHECK(extent_in({ptx}).problem == "the text runs into unreadable memory without a NUL");
  CHECK(find_extent(nullptr, readable_prefix).problem == "the image's address cannot be read");
}

TEST_CASE("a version 2 wrapper gives the linked fatbin, then the prelink ones") {
  const std::string linked = fatbin(entry(ptx, Packing::zstd));
  const std::string prelink = fatbin(entry(ptx, Packing::lz4));
  const std::string list = bytes_of(prelink.data()) + bytes_of(uint64_t{0});
  const auto wrapper = [&](uint32_t version) {
    return bytes_of(Wrapper{0x466243B1, version, linked.data(), list.data()});
  };
  CHECK(extent_in({wrapper(1), linked}).parts == std::vector<std::string_view>{linked});
  CHECK(extent_in({wrapper(2), linked, list, prelink}).parts == std::vector<std::string_view>{linked, prelink});
  CHECK(extent_in({wrapper(2), linked}).problem == "the wrapper's list of prelink fatbins cannot be read");
}

TEST_CASE("a cubin ends with its last section that has bytes in the file") {
  const Elf64_Ehdr header{.e_ident = {0x7F, 'E', 'L', 'F', 2, 1}, .e_shoff = 64, .e_shentsize = 64, .e_shnum = 2};
  const std::string memory = bytes_of(header) + bytes_of(Elf64_Shdr{.sh_type = 1, .sh_offset = 192, .sh_size = 8}) +
                             bytes_of(Elf64_Shdr{.sh_type = 0x70000007, .sh_size = 1 << 24}) + std::string(99, 'x');
  CHECK(extent_in({memory}).parts.at(0).size() == 200);
  CHECK(extent_in({memory}).problem.empty());
}

TEST_CASE("a fatbin with an absurd size keeps its entries, and so do those after it") {
  const std::string image = fatbin(entry(ptx, Packing::zstd), UINT64_MAX);
  const std::string memory = image + std::string(999, 'x');
  CHECK(extent_in({memory}).parts.at(0) == image);
  CHECK(extent_in({memory}).problem.ends_with("past the limit of 2 GiB for an image"));
  CHECK(layouts(image + fatbin(entry(".version 8.0 .entry third() {}", Packing::plain))).ends_with("f32;third;"));
}

TEST_CASE("a false unpacked size is refused") {
  for (const Packing packing : {Packing::lz4, Packing::zstd}) {
    CHECK(unpack_error(entry(ptx, packing, uint64_t{1} << 40)).ends_with("past the limit of 1 GiB"));
    CHECK(unpack_error(entry(ptx, packing, 1 << 29)).ends_with("packed bytes cannot give"));
    CHECK(unpack_error(entry(ptx, packing, 1000)).ends_with("but has " + std::to_string(ptx.size())));
    CHECK(unpack_error(entry(ptx, packing, 10)).find("is damaged") != std::string::npos);
  }
}

TEST_CASE("properties") {
  CHECK(rc::check("a padded row of fatbins gives back what was packed", [] {
    std::string blob;
    std::vector<std::string> texts(1 + any_below(5));
    for (std::string& text : texts) {
      text = *rc::gen::arbitrary<std::string>() + ";";
      blob += fatbin(entry(text, any_packing())) + std::string(any_below(20), '\0');
    }
    const Contents contents = list_entries(blob);
    RC_ASSERT(contents.fatbins == texts.size() && contents.entries.size() == texts.size());
    for (size_t i = 0; i < texts.size(); ++i) RC_ASSERT(unpack(contents.entries[i]).value().bytes == texts[i]);
  }));

  CHECK(rc::check("a cut fatbin is kept as far as it goes, and reported", [] {
    const std::string cut = fatbin(entry(ptx, any_packing())).substr(0, 4 + any_below(150));
    const Extent extent = extent_in({cut});
    RC_ASSERT(extent.parts.at(0) == cut && !extent.problem.empty());
    RC_ASSERT(!list_entries(cut).entries.at(0).problem.empty());
  }));

  CHECK(rc::check("damage to one fatbin's entry spares the next fatbin", [] {
    std::string body = entry(".version 8.0 .entry other(.param .u32 x) {}", any_packing());
    for (size_t left = 1 + any_below(4); left > 0; --left)
      body[any_below(body.size())] = static_cast<char>(any_below(256));
    RC_ASSERT(layouts(fatbin(body) + fatbin(entry(ptx, Packing::zstd)), "second") == "second 0:f32;");
  }));
}
