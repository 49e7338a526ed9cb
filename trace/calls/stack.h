// Native call stacks as a trace stores them: addresses, and the files that they lie in.
#pragma once

#include <map>

#include "trace/calls/call.h"

namespace cudump {

constexpr const char* stack_tag = "stack";
// In the list of --stacks, beside the globs.
constexpr std::string_view stacks_of_failures = "failed";
constexpr size_t most_frames = 128;

// What is not known is empty, or 0.
struct SourcePlace {
  std::string function, file;
  int line = 0;
};

constexpr std::string_view names_definition = "names";

// A program or library, as it was loaded.
struct CodeObject {
  std::string path, build_id;
  std::string stamp;  // from file_stamp, for a file with no build id
  uint64_t bias = 0;
  std::map<uint64_t, std::vector<SourcePlace>> names = {};  // by offset, if the trace has them

  std::string_view name() const { return std::string_view(path).substr(path.rfind('/') + 1); }
  // The keys and values of its definition record, but for the id.
  void write(Encoder& out) const;
};

struct Frame {
  const CodeObject* object;  // null for code that is in none, such as a JIT's
  uint64_t offset;           // inside the calling instruction, as the file numbers its addresses
};

struct Stack {
  std::vector<Frame> frames;  // the innermost first
  bool cut = false;           // at most_frames
};

// Finds the stacks of calls. It reads definitions only once a call refers to one, and follows a trace that grows.
class StackTable {
 public:
  // Null if the call has none.
  const Stack* of(const Call& call);
  // Null if the process has none of this id.
  const CodeObject* object(const Process& process, uint64_t id);
  // Each frame that lies in an object, once, with that object's id.
  std::vector<std::pair<uint64_t, Frame>> frames_of(const Process& process);

 private:
  struct Known {
    size_t objects_read = 0, stacks_read = 0, names_read = 0;
    std::unordered_map<uint64_t, CodeObject> objects;
    std::unordered_map<uint64_t, Stack> stacks;

    void catch_up_on_objects(const Process& process);
    void catch_up(const Process& process);
  };

  std::unordered_map<const Process*, Known> processes_;
};

// The keys and values of a definition that names a frame.
void write_frame_names(Encoder& out, uint64_t object, uint64_t offset, std::span<const SourcePlace> places);

// The GNU build id in a segment or section of ELF notes. Empty if there is none.
std::string_view build_id_in(std::string_view notes, size_t alignment);
// A file's size and time of last change. Empty if it is missing.
std::string file_stamp(const std::string& path);

}  // namespace cudump
