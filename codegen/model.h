// The APIs as the headers declare them, with their annotations attached. Emitters read nothing else.
#pragma once

#include <fmt/format.h>

#include <deque>
#include <map>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "base/text.h"

namespace cudump::codegen {

struct Place {
  std::string file;
  unsigned line = 0;
  // The header is another than the annotation was written for, so what doesn't fit it is passed over.
  bool lenient = false;
};

struct AnnotationError : std::runtime_error {
  AnnotationError(const Place& place, const std::string& message)
      : std::runtime_error(fmt::format("{}:{}: {}", place.file, place.line, message)), lenient(place.lenient) {}
  bool lenient;
};

// "out count=n" is the words out and count. docs/annotations.md lists them.
struct Words {
  std::map<std::string, std::string> values;
  Place place;

  bool empty() const { return values.empty(); }
  bool has(const std::string& word) const { return values.contains(word); }
  const std::string& operator[](const std::string& word) const;
  Words without(std::initializer_list<const char*> words) const;
};

struct Effect {
  std::string verb;
  Words operands;
};

struct TypeDecl;

struct CType {
  enum class Shape {
    nothing,
    boolean,
    character,
    signed_int,
    unsigned_int,
    float32,
    float64,
    declared,
    pointer,
    array
  };

  Shape shape = Shape::nothing;  // nothing: void, a function, or what cannot be shown
  std::string spelling;
  std::string unqualified;
  uint64_t size = 0;
  std::vector<std::string> typedefs;  // outermost first
  bool is_const = false;
  bool is_function = false;
  TypeDecl* declared = nullptr;
  std::shared_ptr<CType> element;  // of a pointer or an array

  bool is_integer() const {
    return shape == Shape::signed_int || shape == Shape::unsigned_int || shape == Shape::character;
  }
};

// An argument or a field.
struct Member {
  std::string name;
  CType type;
  std::string declaration;  // "const char* name"
  bool in_union = false;
  bool is_bit_field = false;
  uint64_t offset = 0;  // of a field
  Words words;
};

struct Enumerator {
  std::string name;
  uint64_t value;
};

struct TypeDecl {
  enum class Kind { enumeration, structure, handle };

  Kind kind = Kind::structure;
  size_t id = 0;
  std::string name;
  // Empty if C++ has no plain name for it: a set of macros, an integer used as a handle, a struct inside another.
  std::string spelling;
  std::set<std::string> aliases;
  std::vector<Enumerator> enumerators;
  uint64_t choice_mask = 0;
  uint64_t size = 0;
  std::vector<Member> fields;
  Words words;
  std::vector<Effect> effects;
};

struct Api {
  std::string name;
  std::vector<std::string> headers, optional_headers, defines, symbols, libraries;
  std::string version_macro, major_macro;
  uint64_t written_for = 0;
  bool believed = false;  // its signatures are not confirmed, so no pointer is trusted
  bool optional = false;
};

struct Function {
  std::string symbol;
  std::string name;    // as shown: the symbol, or {TABLE}::slot
  std::string family;  // the name without its suffixes
  const Api* api = nullptr;
  std::string table;  // of an export-table slot
  int slot = -1;
  std::string signature;  // canonical, for comparing
  Member result;
  std::vector<Member> arguments;
  std::vector<Effect> effects;
  Words hooks;
  std::string intercept = "intercept";  // the tracer's function that records a call
  bool is_sampled = false;              // a query whose repeats get no time stamps

  bool per_thread_stream() const { return symbol.ends_with("_ptsz") || symbol.ends_with("_ptds"); }
  // A result is a status if its enum has a value whose name ends in "success". Null if it is none.
  const Enumerator* success() const;
  bool returns_status() const { return success() != nullptr; }
};

// Words for a value, chosen by another: enumerator to words.
using Selector = std::map<std::string, Words>;

// Either the core, which is all APIs that are always traced, or one optional API, which builds on the core's types.
struct Model {
  Model* core = nullptr;
  // Ids go on from those of the core and of the optional APIs before this one.
  size_t first_type = 0, first_function = 0;
  std::deque<Api> apis;
  std::deque<TypeDecl> types;
  std::vector<Function> functions;
  std::vector<std::string> export_tables;
  std::map<std::string, CType> typedefs;
  std::map<std::string, uint64_t> macros;
  std::set<std::string> enumerators;
  std::map<std::string, Words> typedef_words;
  std::map<std::string, Selector> selectors;

  TypeDecl& add_type(TypeDecl::Kind kind, const std::string& name);
  const TypeDecl* find_type(const std::string& name) const;
  bool owns(const TypeDecl& type) const { return type.id >= first_type; }
  bool is_constant(const std::string& name) const { return enumerators.contains(name) || macros.contains(name); }
  // The words that [typedef] gives to any of the type's names, and that name.
  const std::pair<const std::string, Words>* words_of_typedef(const CType& type) const;
};

// Without _ptsz or _ptds, and then without _v2.
std::string family_of(std::string name);
std::vector<std::string> split(std::string_view text, char separator);
const Member* find_member(const std::vector<Member>& members, const std::string& name);

}  // namespace cudump::codegen
