#include "analysis/calls/gpu_join.h"

#include <doctest/doctest.h>
#include <unistd.h>

#include <numeric>
#include <random>

#include "trace/format/blobs.h"
#include "trace/write/lane_writer.h"
#include "trace/write/new_files.h"

namespace cudump {
namespace {

// A trace with one process, whose work has these numbers in this order.
class WorkTrace final : LaneOwner {
 public:
  explicit WorkTrace(const std::vector<uint64_t>& numbers) {
    const std::string hash = content_hash(built_in_schema_text());
    REQUIRE(create_trace_folder(folder_));
    REQUIRE(store_blob(folder_, hash, built_in_schema_text()));
    const std::filesystem::path process = create_process_folder(folder_, this_host(), 1).value();
    DiskBudget budget(folder_, 0);
    const auto pool = ChunkPool::create(process, {hash}, budget).value();
    LaneWriter definitions(*this, pool.get(), definitions_lane), lane(*this, pool.get(), gpu_lane);
    definitions.add(RecordKind::definition, 0, encode([&](Encoder& out) {
                      const auto map = out.open(Kind::map);
                      out.key("define").text("process");
                      out.key("schema").text(hash);
                      out.close(map);
                    }));
    for (const uint64_t number : numbers)
      lane.add(RecordKind::definition, 0, encode([&](Encoder& out) { write_gpu_work(out, {.work = number}, 0, 0); }));
    trace = Run::open(folder_).value();
  }
  WorkTrace(const WorkTrace&) = delete;
  WorkTrace& operator=(const WorkTrace&) = delete;
  ~WorkTrace() { std::filesystem::remove_all(folder_); }

  std::unique_ptr<Run> trace;

 private:
  Result<> admit_chunk(uint32_t /*lane*/) override { return {}; }
  void lane_stopped(const std::string& reason) override { FAIL(reason); }

  std::filesystem::path folder_ = std::filesystem::temp_directory_path() / fmt::format("cudump-join-{}", getpid());
};

TEST_CASE("GPU work is joined whatever its order, and that of the calls") {
  std::vector<uint64_t> calls(200), work;
  std::iota(calls.begin(), calls.end(), 1);
  // Some calls have none, and some more than the window holds.
  for (const uint64_t call : calls) work.insert(work.end(), call % 13, call);
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  SUBCASE("both in order") {}
  SUBCASE("the first work ends last") { std::rotate(work.begin(), work.begin() + 1, work.end()); }
  SUBCASE("work in any order") { std::ranges::shuffle(work, random); }
  SUBCASE("calls in any order") { std::ranges::shuffle(calls, random); }
  const WorkTrace stored(work);
  GpuJoin join(*stored.trace, 8);
  for (const uint64_t call : calls) {
    const std::vector<GpuWork>& found = join.work_of(*stored.trace->processes().at(0), call);
    REQUIRE(found.size() == call % 13);
    REQUIRE(std::ranges::count(found, call, &GpuWork::work) == call % 13);
  }
}

}  // namespace
}  // namespace cudump
