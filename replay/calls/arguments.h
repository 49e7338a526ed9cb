// The reverse of the formatters: makes C arguments of a call's recorded values.
#pragma once

#include "replay/calls/callee.h"

namespace cudump::replay {

// What the handles, addresses and images of a recording stand for now.
class Referents {
 public:
  virtual uint64_t handle(const Value& recorded) = 0;
  virtual uint64_t address(uint64_t recorded) = 0;
  virtual void change_parameter(std::string& bytes) = 0;
  // Its bytes or, if the program gave the name of a file, such a name.
  virtual const char* image(const Value& recorded) = 0;
  // The call has given out a handle or an address.
  virtual void learn(const Value& recorded, uint64_t actual) = 0;

 protected:
  ~Referents() = default;
};

// Each stands for itself.
class AsGiven : public Referents {
 public:
  uint64_t handle(const Value& recorded) override { return recorded.bits; }
  uint64_t address(uint64_t recorded) override { return recorded; }
  void change_parameter(std::string& /*bytes*/) override {}
  const char* image(const Value& /*recorded*/) override { return nullptr; }
  void learn(const Value& /*recorded*/, uint64_t /*actual*/) override {}
};

// An output starts with its recorded value. A callback becomes one that does nothing.
class Arguments {
 public:
  Arguments(const Call& call, const Callee& callee, Referents& referents);

  // The function's Args.
  void* frame() const { return frame_; }
  // Why the arguments are not what the program gave. Empty if they are.
  const std::string& problem() const { return problem_; }
  // After a call that has succeeded.
  void learn_outputs();

 private:
  // As a tensor map must be.
  struct alignas(128) Line {
    std::array<char, 128> bytes;
  };

  char* room(size_t size);
  char* copy_of(std::string_view bytes);
  void read(const Value& recorded, const Slot& slot, char* place);
  uint64_t number_for(const Value& value, const Slot& slot);
  const void* pointer_for(const Value& value, const Slot& slot);
  const void* pointers_to_parameters(const Value& parameters);
  const void* extra_for(const Value& map);
  void learn(const Value& recorded, const Slot& slot, const char* place);

  const Call& call_;
  Callee callee_;
  Referents& referents_;
  std::vector<std::vector<Line>> rooms_;
  char* frame_;
  std::string problem_;
};

size_t count_of(const Value& list);
// No output of the call has more items: each count is among its numbers.
size_t most_items_of(const Call& call);

}  // namespace cudump::replay
