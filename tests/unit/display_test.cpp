#include "formatters/overrides.h"
#include "lines.h"

namespace cudump::test {

TEST_CASE("an override replaces one argument and leaves its neighbours") {
  std::array<uint32_t, 2> luid{0x89abcdef, 0x1f};
  unsigned mask = 3;
  CHECK(line<Fn::cuDeviceGetLuid>({reinterpret_cast<char*>(luid.data()), &mask, 1}) ==
        "cuDeviceGetLuid(luid: {89ABCDEF-0000001F}, deviceNodeMask: 3, dev: 1) -> CUDA_SUCCESS");
  CHECK(line<Fn::cuDeviceGetLuid>({at<char*>(0x10), nullptr, 1}, CUDA_ERROR_NOT_SUPPORTED) ==
        "cuDeviceGetLuid(luid: &0x10, deviceNodeMask: NULL, dev: 1) -> CUDA_ERROR_NOT_SUPPORTED");
}

template <int index>
constexpr bool can_override = requires { typename Override<Fn::cuDeviceGetLuid, index>; };
static_assert(can_override<0> && can_override<2> && !can_override<3> && !can_override<-1>);

TEST_CASE("each argument keeps its own position") {
  CHECK(
      line<Fn::cuMemsetD2D32Async>({0x1000, 2, 3, 4, 5, at<CUstream>(0x60)}) ==
      "cuMemsetD2D32Async(dstDevice: 0x1000, dstPitch: 2, ui: 3, Width: 4, Height: 5, hStream: 0x60) -> CUDA_SUCCESS");
  int least = 7, greatest = -8;
  CHECK(line<Fn::cuCtxGetStreamPriorityRange>({&least, &greatest}) ==
        "cuCtxGetStreamPriorityRange(leastPriority: 7, greatestPriority: -8) -> CUDA_SUCCESS");
}

TEST_CASE("enums go by name, and unknown values by number") {
  CHECK(line<Fn::cuCtxSetLimit>({CU_LIMIT_STACK_SIZE, 64}, CUDA_ERROR_INVALID_VALUE) ==
        "cuCtxSetLimit(limit: CU_LIMIT_STACK_SIZE, value: 64) -> CUDA_ERROR_INVALID_VALUE");
  Args<Fn::cuCtxSetLimit> args{};
  const int unknown = 4242;
  std::memcpy(&args.limit, &unknown, sizeof unknown);
  CHECK(render(Fn::cuCtxSetLimit, &args, {}).text == "cuCtxSetLimit(limit: 4242, value: 0) -> UNFINISHED");
}

TEST_CASE("a pointer shows its struct, NULL, or its address if it cannot be read") {
  const CUDA_ARRAY_DESCRIPTOR shape{4, 5, CU_AD_FORMAT_FLOAT, 2};
  auto* array = at<CUarray>(0xa0);
  CHECK(line<Fn::cuArrayCreate_v2>({&array, &shape}) ==
        "cuArrayCreate_v2(pHandle: 0xa0, pAllocateArray: { Width: 4, Height: 5, Format: CU_AD_FORMAT_FLOAT, "
        "NumChannels: 2 }) -> CUDA_SUCCESS");
  const auto* straddling = reinterpret_cast<const CUDA_ARRAY_DESCRIPTOR*>(unmapped_page() - 8);
  CHECK(line<Fn::cuArrayCreate_v2>({nullptr, straddling}, CUDA_ERROR_INVALID_VALUE) ==
        fmt::format("cuArrayCreate_v2(pHandle: NULL, pAllocateArray: &{}) -> CUDA_ERROR_INVALID_VALUE",
                    fmt::ptr(straddling)));
}

TEST_CASE("UUIDs are in braces and IPC handles in hex") {
  CUuuid uuid{};
  for (char index = 0; index < 16; ++index) uuid.bytes[+index] = static_cast<char>(0xa0 + index);
  CHECK(line<Fn::cuDeviceGetUuid_v2>({&uuid, 0}) ==
        "cuDeviceGetUuid_v2(uuid: {A0A1A2A3-A4A5-A6A7-A8A9-AAABACADAEAF}, dev: 0) -> CUDA_SUCCESS");
  CUipcMemHandle handle{{1, 0, '\xfe'}};
  CHECK(line<Fn::cuIpcGetMemHandle>({&handle, 0x200}) ==
        "cuIpcGetMemHandle(pHandle: x\"0100fe" + std::string(122, '0') + "\", dptr: 0x200) -> CUDA_SUCCESS");
}

TEST_CASE("a string stays on one line, and a terminal does not obey it") {
  Args<Fn::cuDeviceGetByPCIBusId> args{nullptr, "a\"\\\n\x1b[2J\xff\xc2\x9b\xc3\xa9"};
  const Rendered rendered = render(Fn::cuDeviceGetByPCIBusId, &args, [] { return true; });
  CHECK(rendered.text ==
        R"(cuDeviceGetByPCIBusId(dev: NULL, pciBusId: "a\"\\\n\x1b[2J\xff\xc2\x9bé") -> CUDA_SUCCESS)");
  CHECK(rendered.json == R"({"dev":null,"pciBusId":"a\"\\\n\u001b[2J\ufffd\u009bé"})");
}

TEST_CASE("a string that runs into an unmapped page is read up to it") {
  char* const text = unmapped_page() - 2;
  text[0] = text[1] = 'z';
  CHECK(line<Fn::cuDeviceGetByPCIBusId>({nullptr, text}, CUDA_ERROR_INVALID_VALUE) ==
        R"(cuDeviceGetByPCIBusId(dev: NULL, pciBusId: "zz") -> CUDA_ERROR_INVALID_VALUE)");
  CHECK(line<Fn::cuDeviceGetName>({text, 2, 0}) == R"(cuDeviceGetName(name: "zz", len: 2, dev: 0) -> CUDA_SUCCESS)");
}

}  // namespace cudump::test
