// How a generated program spells numbers, text, handles and addresses. No text from a trace becomes code.
#pragma once

#include "replay/calls/callee.h"
#include "replay/calls/handles.h"
#include "replay/memory/allocations.h"

namespace cudump::replay {

std::string string_literal(std::string_view bytes);
// Safe behind "// ".
std::string comment_text(std::string_view text);

class SourceNames {
 public:
  struct Variable {
    std::string name, type;
  };

  explicit SourceNames(const Process& process) : process_(process) {}

  // "stream1", and then "stream2".
  std::string fresh(std::string_view noun);
  // Each gives the name of a new variable. Memory keeps it once it is freed, since a pointer to it may be the fault.
  std::string add_handle(const Value& handle, std::string_view type);
  std::string add_memory(Allocation allocation);
  std::string add_pageable(Span span);
  // It goes by the name of the reservation or the pageable memory that it lies in.
  void add_part(const Allocation& part) { memory_.add(part); }

  // Of the type CUdeviceptr.
  std::string address(uint64_t recorded) const;
  const Allocation* pointee_of(uint64_t word) const { return memory_.pointee_of(word); }
  const Variable* handle_in(std::string_view parameter) const { return find_as_parameter(handles_, parameter); }
  // A value with no body, as the type of its slot.
  std::string number(const Value& value, const Slot& slot) const;

 private:
  std::string enumerator(const Value& value) const;

  const Process& process_;
  std::map<std::string, size_t, std::less<>> counts_;
  std::map<HandleKey, Variable> handles_;
  Allocations memory_, pageable_;  // The maker of each is a place in memory_names_.
  std::vector<std::string> memory_names_;
};

// Exact, also for a number that is not finite.
std::string float_literal(const Value& value);

}  // namespace cudump::replay
