#include "formatters/user/user_formatters.h"

#include <unistd.h>

#include "base/text_file.h"
#include "formatters/render/value_text.h"
#include "lines.h"

namespace cudump::test {
namespace {

using namespace std::string_view_literals;

// The text of one argument after a TOML file has been applied, and then any problems.
std::string shown(std::string_view toml, std::string_view function, const std::string& value,
                  const Process& owner = process()) {
  const std::string path = std::filesystem::temp_directory_path() / fmt::format("cudump-test-{}.toml", getpid());
  REQUIRE(write_file(path, toml));
  const auto formatters = UserFormatters::load({path});
  std::filesystem::remove(path);
  if (!formatters) return formatters.error();
  Call call{.process = &owner, .function = owner.schema->find_function(function), .arguments = {decode(value)}};
  (*formatters)->apply(call);
  std::string text = ValueText(owner)(call.arguments[0]);
  for (const std::string& problem : (*formatters)->take_problems()) text += problem.substr(path.size());
  return text;
}

// A launch with one parameter, inside a map as in `extra`.
std::string parameter(std::string_view layout, std::string_view bytes) {
  Process owner = process();
  owner.kernels[1] = {"k", "k", "", {{0, static_cast<uint32_t>(bytes.size())}}};
  const std::string extra = encode([&](Encoder& out) {
    const auto map = out.open(Kind::map);
    const auto parameters = out.key("p").open(Kind::parameters);
    out.unsigned_int(1);
    write_parameter(out, Kind::word, bytes);
    out.close(parameters);
    out.close(map);
  });
  return shown(fmt::format("kernels.k.0 = {}", layout), "cuLaunchKernel", extra, owner);
}

TEST_CASE("a kernel parameter takes a type or a layout") {
  CHECK(parameter("'f32'", "\0\0\x20\x40"sv) == "{ p: [2.5] }");
  CHECK(parameter("'i16'", "\xfe\xff") == "{ p: [-2] }");
  CHECK(parameter("'bf16'", "\x20\xc0") == "{ p: [-2.5] }");
  CHECK(parameter("'f16[4]'", "\0\x41\0\xfc\x01\0\x01\x7c"sv) == "{ p: [[2.5, -inf, 5.9604645e-08, nan]] }");
  CHECK(parameter("[{name='on', type='bool'}, {name='n', type='u32'}, {name='v', type='i8[2]', offset=10}]",
                  "\1???\7\0\0\0??\xff\2????"sv) ==
        "{ p: [{ on: true, n: 7, v: [-1, 2] }] }:1: parameter 0 of k may be misread: its size is 16, and that of the "
        "type is 12");
}

TEST_CASE("a nested struct is aligned and padded as in C") {
  const std::string inner = "[{name='n', type='u16'}, {name='c', type='u8'}]";
  CHECK(parameter("[{name='a', type='u8'}, {name='in', type=" + inner + "}, {name='z', type='u8'}]",
                  "\1?\2\0\3?\4?"sv) == "{ p: [{ a: 1, in: { n: 2, c: 3 }, z: 4 }] }");
  CHECK(parameter("'Pair[2]'\ntypes.Pair = " + inner, "\1\0\2?\3\0\4?"sv) ==
        "{ p: [[{ n: 1, c: 2 }, { n: 3, c: 4 }]] }");
  CHECK(parameter("[{name='a', type='u8'}, {name='b', type='u8', align=4}]", "\1???\2???") ==
        "{ p: [{ a: 1, b: 2 }] }");
  CHECK(parameter("'Sign[2]'\ntypes.Sign = {type='i8', enum={minus=-1}}", "\xff\xfe") == "{ p: [[minus, -2]] }");
}

TEST_CASE("a type that does not fit leaves the parameter alone") {
  CHECK(parameter("'f64'", "\1") ==
        "{ p: [0x1] }:1: parameter 0 of k is left as it is: its size is 1, and that of the type is 8");
  CHECK(parameter("[{name='n', type='u16'}]", "\1").ends_with("its size is 1, and that of the type is 2"));
}

TEST_CASE("a kernel is matched by any of its names") {
  const Kernel kernel{"_Z1k", "void ns::k<int, 2>(float (*) [2], int)"};
  for (const char* glob :
       {"_Z1?", "ns::k<int, 2>", "ns::k<*>", "void ns::k<int, 2>", "ns::k<int, 2>(float (*) [2], int)"})
    CHECK(kernel_matches(glob, kernel));
  CHECK_FALSE(kernel_matches("k", kernel));
}

TEST_CASE("integers take a style") {
  const auto styled = [](std::string_view style, uint64_t number) {
    return shown(fmt::format("arguments.'cuInit:0' = {}", style), "cuInit",
                 encode([&](Encoder& out) { out.unsigned_int(number); }));
  };
  CHECK(styled("'size'", 0) == "0 B");
  CHECK(styled("'size'", 3 << 19) == "1.50 MiB");
  CHECK(styled("'size'", UINT64_MAX) == "16.00 EiB");
  CHECK(styled("{flags = {B = 2, A = 1}}", 0x403) == "B | A | 0x400");
  CHECK(styled("{enum = {A = 1}}", 2) == "2");
  CHECK(styled("{enum = 'CUresult'}", 2) == "CUDA_ERROR_OUT_OF_MEMORY");
}

TEST_CASE("a key reaches a field") {
  const TypeId type = process().schema->find_function("cuMemcpy2D_v2")->arguments[0].type;
  const std::string copy = encode([&](Encoder& out) {
    const auto structure = out.open(Kind::structure, type);
    for (const uint8_t index : {0, 1}) {
      out.index(index);
      out.unsigned_int(16);
    }
    out.close(structure);
  });
  CHECK(shown("[arguments]\n'cuMemcpy2D:0.srcXInBytes' = 'hide'\n'cuMemcpy2D:pCopy.srcY' = 'hex'", "cuMemcpy2D_v2",
              copy) == "{ srcY: 0x10 }");
}

TEST_CASE("wide text becomes UTF-8") {
  CHECK(decode_text({"\xff\xfe\xe9\0\xac\x20\x3d\xd8\0\xde"sv}).bytes == "é€😀");
  CHECK(decode_text({"\xfe\xff\xd8\x3d\0a\0"sv}).bytes == "\uFFFDa\uFFFD");
}

}  // namespace
}  // namespace cudump::test
