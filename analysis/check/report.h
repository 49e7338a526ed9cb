#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/check/end.h"
#include "analysis/check/suspects.h"
#include "formatters/render/origin.h"
#include "trace/calls/process.h"

namespace cudump::check {

// An earlier call that explains a finding.
struct Mention {
  std::string role;  // "allocated here"
  uint64_t seq;
  bool is_in_text = true;  // JSON has them all
};

// A moment in the life of a tensor that explains a finding.
struct TensorMention {
  std::string role;  // "the tensor was made"
  uint64_t size;     // 0 if it has been told
  uint32_t python_stack;
  Origin origin = {};

  std::string text() const;
};

struct Finding {
  std::string rule;
  bool certain = true;
  std::string message;
  uint64_t seq = 0;  // of the first offending call
  std::vector<Mention> mentions;
  uint64_t count = 1;
  bool varies = false;  // later ones in this row have other sizes or names
  Suspects suspects = {};
  const Process* process = nullptr;
  uint64_t last_seq = 0;  // of the latest offending call
  std::vector<TensorMention> tensors = {};
  std::string advice = {};
};

struct Unjudged {
  std::vector<std::string> rules;
  std::string reason;
};

struct ShownCall {
  ProcessName process;
  uint32_t tid = 0;
  std::string function, result;
  std::string text = {}, json = {};
  std::string kernel = {};  // that it launches, in short
  bool has_failed = false;
  Origin origin = {};
  std::vector<std::string> reasons = {};  // if it failed
};

struct Report {
  uint64_t calls = 0;
  size_t processes = 0;
  std::vector<Finding> findings;   // in the order of their first calls
  uint64_t possible_left_out = 0;  // what --possible would add
  std::vector<Unjudged> unjudged;
  std::vector<LastState> last_states;
  std::map<uint64_t, ShownCall> shown;  // by seq: each call that a finding names
};

std::string report_text(const Report& report);
std::string report_json(const Report& report);

}  // namespace cudump::check
