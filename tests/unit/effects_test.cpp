#include "trace/effects/effects.h"

#include <fmt/format.h>

#include "lines.h"
#include "trace/effects/range.h"

namespace cudump::test {
namespace {

using Texts = std::vector<std::string>;

// Describes each effect of a call that the real formatters recorded. An empty description is left out.
template <Fn fn, class Describe>
Texts described(Args<fn> args, Describe describe, CUresult result = CUDA_SUCCESS) {
  static EffectReader reader;
  Texts texts;
  render(
      fn, &args, [&] { return (args.returned = result) == CUDA_SUCCESS; },
      [&](const Call& call) {
        reader.for_each(call, [&](const ResolvedEffect& effect) {
          if (std::string text = describe(effect); !text.empty()) texts.push_back(std::move(text));
        });
      });
  return texts;
}

std::string in_words(const ResolvedEffect& effect) {
  const Texts operands(operand_names.begin(), operand_names.end());
  std::string text(verb_names[static_cast<size_t>(effect.verb)]);
  for (size_t index = 0; index < operands.size(); ++index)
    if (const auto operand = static_cast<Operand>(index); effect.has(operand))
      text += fmt::format(" {}={}", operands[index], effect.number(operand));
  return effect.kind.empty() ? text : fmt::format("{} ({})", text, effect.kind);
}

std::string as_range(const ResolvedEffect& effect) {
  if (effect.verb != Verb::reads && effect.verb != Verb::writes) return "";
  const Range range = Range::of(effect, 4);
  const char* verb = effect.verb == Verb::reads ? "reads" : "writes";
  if (range.side == Range::Side::array)
    return fmt::format("{} {} of array {} at {},{}", verb, range.bytes(), range.base, range.x, range.y);
  return fmt::format("{} {} of {} {}..{}", verb, range.bytes(), effect.kind, range.begin(), range.end());
}

TEST_CASE("the evaluator knows every word of the schema") {
  const auto check = [](const std::vector<Effect>& effects) {
    for (const Effect& effect : effects) {
      CHECK_MESSAGE(verb_named(effect.verb).has_value(), effect.verb);
      for (const auto& operand : effect.operands)
        if (operand.first != "kind" && operand.first != "optional")
          CHECK_MESSAGE(operand_named(operand.first).has_value(), operand.first);
    }
  };
  for (const Function& function : process().schema->functions) check(function.effects);
  for (const Type& type : process().schema->types) check(type.effects);
}

TEST_CASE("no family of functions lacks its effect") {
  for (const Function& function : process().schema->functions) {
    if (function.api != "driver") continue;
    const std::string& name = function.family;
    const auto mentions = [&](const char* word) { return name.find(word) != std::string::npos; };
    INFO(function.name);
    if (mentions("Create")) CHECK(function.effect("creates"));
    if (mentions("Destroy") || mentions("Unload")) CHECK(function.effect("destroys"));
    if (mentions("NodeSetParams")) CHECK(function.effect("adds_node"));
    if (name.ends_with("Async")) CHECK(function.effect("queues"));
    if (!name.starts_with("cuMemcpy") && !name.starts_with("cuMemset")) continue;
    const auto count = [&](const char* verb) {
      return std::ranges::count_if(function.effects, [&](const Effect& effect) { return effect.verb == verb; });
    };
    CHECK(count("queues") == 1);
    CHECK(count("writes") + count("includes") == 1);
    if (name.starts_with("cuMemcpy")) CHECK(count("reads") == count("writes"));
  }
}

TEST_CASE("an output is an operand only after a success") {
  CUdeviceptr address = 4096;
  CHECK(described<Fn::cuMemAllocAsync>({&address, 64, at<CUstream>(7)}, in_words) ==
        Texts{"queues stream=7", "allocates address=4096 size=64 (stream_ordered)"});
  CHECK(described<Fn::cuMemAlloc_v2>({&address, 64}, in_words, CUDA_ERROR_OUT_OF_MEMORY) ==
        Texts{"allocates size=64 (plain)", "lacks_memory when=2"});
}

TEST_CASE("a free lists the allocators that it accepts") {
  const auto accepts = [](const ResolvedEffect& effect) {
    return fmt::format("{} {} {}", effect.has_kind("managed"), effect.has_kind("pinned"), effect.has_kind("man"));
  };
  CHECK(described<Fn::cuMemFree_v2>({4096}, accepts) == Texts{"true false false"});
}

TEST_CASE("a flag decides whether an effect applies") {
  auto* stream = at<CUstream>(7);
  CHECK(described<Fn::cuStreamCreate>({&stream, 0}, in_words) == Texts{"creates object=7 in_context=1"});
  CHECK(described<Fn::cuStreamCreate>({&stream, CU_STREAM_NON_BLOCKING}, in_words) ==
        Texts{"creates object=7 in_context=1", "non_blocking stream=7 when=1"});
}

TEST_CASE("results are answers, sticky errors or neither") {
  CHECK(described<Fn::cuEventQuery>({at<CUevent>(9)}, in_words, CUDA_ERROR_NOT_READY) ==
        Texts{"synchronises event=9 (event)", "polls", "answers when=600"});
  CHECK(described<Fn::cuInit>({0}, in_words, CUDA_ERROR_ILLEGAL_ADDRESS) == Texts{"sticks when=700"});
  CHECK(described<Fn::cuInit>({0}, in_words, CUDA_ERROR_NOT_READY).empty());
}

TEST_CASE("memsets count elements, and sizes do not wrap") {
  CHECK(described<Fn::cuMemsetD2D32_v2>({1000, 100, 0, 5, 3}, as_range) == Texts{"writes 60 of device 1000..1220"});
  CHECK(described<Fn::cuMemsetD16_v2>({1000, 0, 0}, as_range) == Texts{"writes 0 of device 1000..1000"});
  CHECK(described<Fn::cuMemsetD32_v2>({1000, 0, size_t{1} << 62}, as_range) ==
        Texts{fmt::format("writes {0} of device 1000..{0}", UINT64_MAX)});
}

TEST_CASE("a copy's struct gives its live sides, to calls and nodes but not to getters") {
  CUDA_MEMCPY3D copy{};
  copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
  copy.srcDevice = 10000;
  copy.srcHost = at(5);
  copy.srcXInBytes = 8;
  copy.srcY = copy.srcZ = copy.dstY = 1;
  copy.srcPitch = 100;
  copy.srcHeight = 10;
  copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
  copy.dstArray = at<CUarray>(77);
  copy.WidthInBytes = 16;
  copy.Height = 3;
  copy.Depth = 2;
  const Texts expected{"reads 96 of device 11108..12324", "writes 96 of array 77 at 0,1"};
  CHECK(described<Fn::cuMemcpy3D_v2>({&copy}, as_range) == expected);
  CHECK(described<Fn::cuGraphMemcpyNodeSetParams>({at<CUgraphNode>(3), &copy}, as_range) == expected);
  CHECK(described<Fn::cuGraphMemcpyNodeGetParams>({at<CUgraphNode>(3), &copy}, in_words).empty());
  CHECK(described<Fn::cuMemcpy3D_v2>({nullptr}, as_range, CUDA_ERROR_INVALID_VALUE).empty());
}

TEST_CASE("a path leads into a struct") {
  CUDA_ARRAY_DESCRIPTOR shape{64, 32, CU_AD_FORMAT_FLOAT, 2};
  auto* array = at<CUarray>(77);
  CHECK(described<Fn::cuArrayCreate_v2>({&array, &shape}, in_words) ==
        Texts{"creates object=77 in_context=1", "shapes array=77 channels=2 rows=32 width=64",
              "shapes element=4 when=32"});
}

TEST_CASE("a launch gives its kernel's handle, stream and shape") {
  CUlaunchConfig config{1, 2, 3, 4, 5, 6, 128, at<CUstream>(7), nullptr, 0};
  const auto launch = [](const ResolvedEffect& effect) {
    if (effect.verb != Verb::launches) return in_words(effect);
    return fmt::format("{} {} {} {}", effect.number(Operand::function), effect.number(Operand::stream),
                       effect.number(Operand::grid_z), effect.number(Operand::shared));
  };
  CHECK(described<Fn::cuLaunchKernelEx>({&config, at<CUfunction>(9), nullptr, nullptr}, launch) ==
        Texts{"queues stream=7", "9 7 3 128"});
}

TEST_CASE("a look-up gives its name") {
  void* address = nullptr;
  const auto name = [](const ResolvedEffect& effect) { return std::string(effect[Operand::name].body); };
  CHECK(described<Fn::cuGetProcAddress_v2>({"cuInit", &address, 12000, 0, nullptr}, name) == Texts{"cuInit"});
}

#if CUDA_VERSION >= 13000
TEST_CASE("a batch is visited copy by copy") {
  std::array<CUdeviceptr, 2> to{100, 200};
  std::array<CUdeviceptr, 2> from{300, 400};
  std::array<size_t, 2> sizes{1, 2};
  CHECK(described<Fn::cuMemcpyBatchAsync_v2>({to.data(), from.data(), sizes.data(), 2, nullptr, nullptr, 0, nullptr},
                                             as_range) ==
        Texts{"reads 1 of unified 300..301", "writes 1 of unified 100..101", "reads 2 of unified 400..402",
              "writes 2 of unified 200..202"});
}

TEST_CASE("a 3D batch counts in the elements of its array") {
  std::array<CUDA_MEMCPY3D_BATCH_OP, 2> copies{};
  for (CUDA_MEMCPY3D_BATCH_OP& copy : copies) {
    copy.src.type = copy.dst.type = CU_MEMCPY_OPERAND_TYPE_POINTER;
    copy.src.op.ptr = {1000, 10, 0, {}};
    copy.dst.op.ptr = {2000, 0, 0, {}};
    copy.extent = {5, 2, 1};
  }
  copies[1].dst.type = CU_MEMCPY_OPERAND_TYPE_ARRAY;
  copies[1].dst.op.array = {at<CUarray>(77), {2, 1, 0}};
  CHECK(described<Fn::cuMemcpy3DBatchAsync_v2>({2, copies.data(), 0, nullptr}, as_range) ==
        Texts{"reads 10 of unified 1000..1015", "writes 10 of unified 2000..2010", "reads 40 of unified 1000..1060",
              "writes 40 of array 77 at 8,1"});
}

TEST_CASE("only the live member of a union has effects") {
  CUgraphNodeParams node{};
  node.type = CU_GRAPH_NODE_TYPE_EVENT_RECORD;
  node.eventRecord.event = at<CUevent>(9);
  CHECK(described<Fn::cuGraphNodeSetParams>({at<CUgraphNode>(3), &node}, in_words) ==
        Texts{"adds_node node=3 update=1", "records event=9"});
}
#endif

}  // namespace
}  // namespace cudump::test
