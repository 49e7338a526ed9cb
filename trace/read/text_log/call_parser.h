#pragma once

#include "trace/calls/call.h"
#include "trace/read/text_log/value_typer.h"

namespace cudump::text_log {

// What a run's calls point to. It lasts from one reading to the next.
struct Definitions {
  using Key = std::pair<std::optional<uint32_t>, uint32_t>;  // rank and pid

  std::map<Key, LoggedProcess> processes;
  std::map<std::string, Function, std::less<>> functions;  // that the schema lacks
  std::map<Key, uint32_t> first_threads;                   // whose the lines without a thread column are

  LoggedProcess& process(Key key);
};

// Makes calls of the lines of one reading.
class CallParser {
 public:
  enum class Line : uint8_t { call, left_out, blank, other, damaged, too_long };

  CallParser(Definitions& definitions, const CommonGround& ground, Survey* survey)
      : definitions_(definitions), ground_(ground), survey_(survey) {}

  // A line that has no line end may have been cut.
  Line parse(std::string_view line, bool has_end);
  // The last one that was parsed.
  Call& call() { return call_; }

 private:
  std::string_view name_at_end(std::string_view text) const;
  const Function& function_named(std::string_view name);
  bool has_whole_result() const;
  bool is_left_out(const Function& function, uint32_t depth);
  void place_call(const Prefix& prefix);
  Call::Outcome outcome() const;
  void match_arguments();
  bool was_written(const Member& output) const;
  void type_values();

  const Vocabulary& vocabulary_ = Vocabulary::built_in();
  Definitions& definitions_;
  const CommonGround& ground_;
  Survey* survey_;
  Call call_;
  LoggedProcess* process_ = nullptr;
  CallSyntax syntax_;
  std::vector<const Node*> arguments_, strays_;
  std::map<Definitions::Key, std::map<uint32_t, uint32_t>> threads_;  // by tid
  std::vector<uint32_t> left_out_depths_;
  std::string cleaned_;
  HeapRoom room_;
};

}  // namespace cudump::text_log
