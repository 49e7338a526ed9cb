#include "replay/calls/mentions.h"

namespace cudump::replay {
namespace {

class MentionNoter final : public Referents {
 public:
  MentionNoter(const Process& process, Mentions& mentions) : process_(process), mentions_(mentions) {}

  uint64_t handle(const Value& recorded) override {
    if (const HandleKey key = HandleKey::of(recorded, process_); !key.is_fixed()) mentions_.used.push_back(key);
    return recorded.bits;
  }
  uint64_t address(uint64_t recorded) override { return mentions_.addresses.emplace_back(recorded); }
  void change_parameter(std::string& bytes) override { mentions_.parameters.push_back(bytes); }
  const char* image(const Value& recorded) override {
    mentions_.images.emplace_back(recorded.at(2).body);
    return "";
  }
  void learn(const Value& recorded, uint64_t /*actual*/) override {
    if (recorded.kind == Kind::handle) mentions_.given_out.push_back(HandleKey::of(recorded, process_));
  }

 private:
  const Process& process_;
  Mentions& mentions_;
};

}  // namespace

Mentions Mentions::of(const Call& call, const Callee& callee) {
  Mentions mentions;
  MentionNoter noter(*call.process, mentions);
  Arguments arguments(call, callee, noter);
  if (call.succeeded()) arguments.learn_outputs();
  mentions.problem = arguments.problem();
  return mentions;
}

}  // namespace cudump::replay
