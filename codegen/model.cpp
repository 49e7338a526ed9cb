#include "codegen/model.h"

#include <fnmatch.h>

namespace cudump::codegen {

const std::string& Words::operator[](const std::string& word) const {
  const auto found = values.find(word);
  if (found == values.end() || found->second.empty()) throw AnnotationError(place, word + "= needs a value");
  return found->second;
}

Words Words::without(std::initializer_list<const char*> words) const {
  Words rest = *this;
  for (const char* word : words) rest.values.erase(word);
  return rest;
}

const Enumerator* Function::success() const {
  if (!result.type.declared) return nullptr;
  for (const Enumerator& each : result.type.declared->enumerators)
    if (fnmatch("*success", each.name.c_str(), FNM_CASEFOLD) == 0) return &each;
  return nullptr;
}

TypeDecl& Model::add_type(TypeDecl::Kind kind, const std::string& name) {
  TypeDecl& type = types.emplace_back();
  type.kind = kind;
  type.id = first_type + types.size() - 1;
  type.name = name;
  type.aliases = {name};
  return type;
}

const TypeDecl* Model::find_type(const std::string& name) const {
  for (const TypeDecl& type : types)
    if (type.aliases.contains(name)) return &type;
  return core ? core->find_type(name) : nullptr;
}

const std::pair<const std::string, Words>* Model::words_of_typedef(const CType& type) const {
  for (const std::string& name : type.typedefs)
    if (const auto found = typedef_words.find(family_of(name)); found != typedef_words.end()) return &*found;
  return core ? core->words_of_typedef(type) : nullptr;
}

std::string family_of(std::string name) {
  if (name.ends_with("_ptsz") || name.ends_with("_ptds")) name.resize(name.size() - 5);
  const size_t last = name.find_last_not_of("0123456789");
  if (last != std::string::npos && last >= 1 && last + 1 < name.size() && name.compare(last - 1, 2, "_v") == 0)
    name.resize(last - 1);
  return name;
}

std::vector<std::string> split(std::string_view text, char separator) {
  const std::vector<std::string_view> parts = cudump::split(text, separator);
  return {parts.begin(), parts.end()};
}

const Member* find_member(const std::vector<Member>& members, const std::string& name) {
  for (const Member& member : members)
    if (member.name == name) return &member;
  return nullptr;
}

}  // namespace cudump::codegen
