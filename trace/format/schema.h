#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "trace/format/value.h"

namespace cudump {

// An argument or a field.
struct Member {
  std::string name;
  // What it usually holds, behind any pointer or list. Traces say for themselves; text logs need this.
  Kind kind = Kind::unsigned_int;
  TypeId type = no_type;
  bool output = false;
  std::string written_when = {};  // of an output that is not always written: "ARGUMENT:CONSTANT|CONSTANT"
};

// What a call does to the state of a run, such as `allocates` with `address=dptr size=bytesize`.
// docs/effects.md lists the verbs, and trace/effects/effects.h evaluates them.
struct Effect {
  std::string verb;
  std::vector<std::pair<std::string, std::string>> operands;

  // Empty if the effect has no such operand.
  std::string_view operand(std::string_view key) const;
};

struct Enumerator {
  std::string name;
  uint64_t value = 0;
};

struct Type {
  std::string name;
  Kind kind = Kind::structure;  // enumeration, handle or structure
  std::string noun;             // of a handle: "stream"
  std::vector<Enumerator> enumerators;
  uint64_t choice_mask = 0;  // used as flags, these bits hold one choice between them
  std::vector<Member> fields;
  std::vector<Effect> effects;

  const Enumerator* enumerator(uint64_t value) const;
};

struct Function {
  std::string name;
  std::string family;  // the name without _v2, _ptsz or _ptds
  std::string api;
  bool per_thread_stream = false;
  bool raw = false;  // not declared: its arguments are registers
  Member result;
  std::vector<Member> arguments;
  std::vector<Effect> effects;
  bool is_sampled = false;  // a query whose repeats may have no time stamps

  bool has_outputs = false;
  bool hands_out = false;           // it creates an object or allocates memory
  bool may_change_objects = false;  // that, or it may end or alias one

  // Later calls of the thread are nested one level deeper, or one less.
  bool opens_range = false, closes_range = false;

  const Effect* effect(std::string_view verb) const;
};

// All that a reader needs to know about the traced APIs. Each trace carries its own.
struct Schema {
  int header_version = 0;
  std::vector<Type> types;
  std::vector<Function> functions;
  int edition = 1;  // of its effects

  static Result<Schema> parse(std::string_view json);

  // For each function and type that the other has too. Effects name what they refer to, so they carry over.
  void take_effects_from(const Schema& newer);
  const Type* type(TypeId id) const { return id < types.size() ? &types[id] : nullptr; }
  std::optional<TypeId> find_type(std::string_view name) const;
  const Function* find_function(std::string_view name) const;
};

// The schema of this build. It is generated: link cudump_schema.
std::string_view built_in_schema_text();
std::shared_ptr<const Schema> built_in_schema();

}  // namespace cudump
