// Makes the calls of a script again. See docs/replay.md.
#pragma once

#include <set>

#include "driver/loaded_driver.h"
#include "replay/whole/world.h"

namespace cudump::replay {

class Replayer;

// A call that gives the GPU work to do now: a launch, a graph, a copy or a memset.
struct Work {
  const Call& call;
  const Deeds& deeds;
  CUstream stream;
  std::vector<uint64_t> pointers;  // recorded ones
  std::function<CUresult()> repeat;
};

// Takes part in a replay, on the thread of each call.
class Onlooker {
 public:
  virtual Result<> before(Replayer& /*replayer*/, const Work& /*work*/) { return {}; }
  virtual Result<> after(Replayer& /*replayer*/, const Work& /*work*/) { return {}; }
  // A context may be about to end, or the replay is.
  virtual void settle(Replayer& /*replayer*/) {}

 protected:
  ~Onlooker() = default;
};

// Which of two errors a wild pointer earns depends on what else lies in the address space.
constexpr bool is_same_fault(uint64_t one, uint64_t other) {
  const auto is_wild = [](uint64_t error) {
    return error == CUDA_ERROR_ILLEGAL_ADDRESS || error == CUDA_ERROR_INVALID_ADDRESS_SPACE;
  };
  return one == other || (is_wild(one) && is_wild(other));
}

struct Ending {
  enum class Kind : uint8_t { agrees, other_result, other_data, fault, stopped };

  Kind kind = Kind::agrees;
  uint64_t seq = 0;
  CUresult result = CUDA_SUCCESS;
  std::string text;  // printable lines

  bool differs_from(const Survey& recorded) const {
    return kind == Kind::other_result || kind == Kind::other_data ||
           (kind == Kind::fault && !is_same_fault(recorded.fault.value_or(0), result));
  }
};

class Replayer {
 public:
  struct Options {
    std::string driver;  // as for LoadedDriver::load
    bool relocates = false;
    bool compares_data = true;
    std::vector<Onlooker*> onlookers = {};  // the last is nearest to the call
  };
  struct Counts {
    uint64_t calls = 0, launches = 0, returned_bytes = 0, returning_calls = 0;
  };

  Replayer(const Script& script, const Survey& survey, Options options);
  Result<Ending> run();

  const Driver& driver() const { return *driver_; }
  World& world() { return world_; }
  const Counts& counts() const { return counts_; }
  // Each is for the call in hand. After a fault a wait gives false, and has ended the replay.
  bool wait_for(CUstream stream);
  bool wait_for_all();
  void end(Ending::Kind kind, const std::string& what, CUresult result = CUDA_SUCCESS);

 private:
  Result<> perform(const Call& call);
  Result<CUresult> make(const Call& call, const Callee& callee, bool is_captured);
  Result<CUresult> make_work(const Work& work);
  bool is_capturing(CUstream stream);
  Result<> give(const HostData& data);
  void compare(const HostData& data);
  Deeds deeds_with(const Call& recorded, CUresult result);
  bool judge(CUresult result, CUresult expected);
  void settle();

  const Script& script_;
  const Survey& survey_;
  Options options_;
  std::optional<LoadedDriver> driver_;
  World world_;  // It gives its memory back to the driver.
  EffectReader effects_;
  std::unordered_map<const Function*, void*> functions_;
  const Call* call_ = nullptr;
  Deeds deeds_;
  std::optional<Ending> ending_;
  Counts counts_;
  int open_captures_ = 0;
  std::set<uint64_t> graph_pointers_;  // of any graph's nodes
};

}  // namespace cudump::replay
