#pragma once

#include "trace/calls/process.h"
#include "trace/read/text_log/common_ground.h"
#include "trace/read/text_log/line_syntax.h"
#include "trace/read/text_log/vocabulary.h"

namespace cudump::text_log {

// A process of a log, whose kernels are known by their signatures.
struct LoggedProcess : Process {
  std::map<std::string, uint64_t, std::less<>> kernel_ids;
};

// The index of the member, under the name that Rust has for it too.
std::optional<size_t> find_member(const std::vector<Member>& members, std::string_view name);

// Gives the values of one call the types that the schema expects. What is not to be compared becomes varying.
class ValueTyper {
 public:
  // For a value that the schema says nothing of.
  static const Member no_hint;

  // `survey`, if there is one, learns the forms that are met.
  ValueTyper(Encoder& out, LoggedProcess& process, const CommonGround& ground, Survey* survey)
      : out_(out), process_(process), ground_(ground), survey_(survey) {}

  void write(const Node& node, const Member& hint, Place place);
  void write_uncompared(const Node& node, const Member& hint);

 private:
  void write_shared(const Node& node, const Member& hint, Place place);
  void write_atom(std::string_view text, const Member& hint);
  void write_integer(uint64_t bits, std::string_view text, const Member& hint);
  bool write_named(std::string_view text, const Member& hint);
  void write_remarked(const Node& node, const Member& hint, bool with_remark);
  void write_bytes(const Node& node);
  void write_list(const Node& node, const Member& hint, Place place);
  void write_parameters(const Node& node, Place place);
  void write_fields(const Node& node, const Member& hint, Place place);

  const Vocabulary& vocabulary_ = Vocabulary::built_in();
  Encoder& out_;
  LoggedProcess& process_;
  const CommonGround& ground_;
  Survey* survey_;
  uint64_t kernel_ = 0;  // named in this call, and still without its parameters
};

}  // namespace cudump::text_log
