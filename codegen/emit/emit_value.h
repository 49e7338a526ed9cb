#pragma once

#include <optional>

#include "codegen/expression.h"

namespace cudump::codegen {

// A value that is written as its bits.
struct Number {
  std::string kind, type = "no_type";
};

// Writes the C++ statements that put one value into `out`.
class ValueEmitter {
 public:
  // With `believed`, no pointer is read unchecked.
  ValueEmitter(const Model& model, bool believed) : model_(model), believed_(believed) {}

  std::string value(const CType& type, const std::string& code, const Words& words, const Scope& scope) const;
  std::string structure(const TypeDecl& type, const std::string& code, const Scope* outer) const;

  // True if the value is more than the bits of the pointer itself.
  bool follows(const CType& type, const Words& words) const;
  // Nothing for a value that is more than its own bits, or has a Display written by hand.
  std::optional<Number> number(const CType& type, const Words& words) const;
  // The type that `as=` names.
  CType named_type(const Words& words) const;

 private:
  std::string pointer(const CType& type, const std::string& code, const Words& words, const Scope& scope) const;
  std::string array(const CType& type, const std::string& code, const Words& words, const Scope& scope) const;
  std::string selection(const CType& type, const std::string& code, const Words& words, const Scope& scope) const;
  std::string scalar(const CType& type, const std::string& code, const Words& words, const Scope& scope) const;
  std::string field(const Member& member, size_t index, const Scope& scope) const;
  std::string type_id(const std::string& name, const Words& words) const;

  const Model& model_;
  bool believed_;
};

// Runs `emit` with the words. If they were written for another header and don't fit this one, runs it without.
template <class Emit>
auto or_unannotated(const Words& words, const Emit& emit) {
  try {
    return emit(words);
  } catch (const AnnotationError& error) {
    if (!error.lenient) throw;
    return emit(Words{});
  }
}

}  // namespace cudump::codegen
