#include <algorithm>

#include "codegen/fill_model.h"

namespace cudump::codegen {
namespace {

const std::set<std::string> known_words{
    "address",  "always", "as",     "by",    "by_hand",     "bytes", "count", "device", "early",  "enum",      "flags",
    "handle",   "hex",    "in",     "inout", "inner_count", "keep",  "never", "number", "opaque", "otherwise", "out",
    "reserved", "select", "string", "tag",   "varies",      "when",  "with",  "before", "after",  "checked",   "in_if"};

Words parse_words(const std::string& text, const Place& place) {
  Words words{{}, place};
  for (const std::string& word : split(text, ' ')) {
    const size_t equals = word.find('=');
    words.values[word.substr(0, equals)] = equals == std::string::npos ? "" : word.substr(equals + 1);
  }
  return words;
}

Words words_of(const Entry& entry) {
  if (entry.texts.size() != 1) throw AnnotationError(entry.place, entry.key + " takes one string");
  Words words = parse_words(entry.texts[0], entry.place);
  for (const auto& [word, value] : words.values)
    if (!known_words.contains(word))
      throw AnnotationError({entry.place.file, entry.place.line}, "there is no word " + word);
  return words;
}

std::vector<Effect> effects_of(const Entry& entry) {
  std::vector<Effect> effects;
  for (const std::string& text : entry.texts) {
    const size_t end = std::min(text.find(' '), text.size());
    effects.push_back({text.substr(0, end), parse_words(text.substr(end), entry.place)});
  }
  return effects;
}

bool is_glob(const std::string& name) { return name.find_first_of("*?[") != std::string::npos; }

void missing(const Place& place, const std::string& message) {
  if (!place.lenient) throw AnnotationError(place, message);
}

// `path` may have globs, and dots that lead into structs declared inside this one. True if a member was found.
bool annotate_members(std::vector<Member>& members, const std::string& path, const Words& words) {
  const size_t dot = path.find('.');
  bool found = false;
  for (Member& member : members) {
    if (!glob_matches(path.substr(0, dot), member.name)) continue;
    TypeDecl* inner = member.type.declared;
    if (dot == std::string::npos) {
      member.words = words;
      found = true;
    } else if (inner && inner->spelling.empty()) {
      found |= annotate_members(inner->fields, path.substr(dot + 1), words);
    }
  }
  return found;
}

void sample_times(Function& function, const Place& place) {
  using Shape = CType::Shape;
  const auto is_number = [](const CType& type) {
    const bool is_structure = type.declared && type.declared->kind == TypeDecl::Kind::structure;
    return !is_structure && type.shape != Shape::array && type.shape != Shape::character;
  };
  for (const Member& argument : function.arguments) {
    const bool points = argument.type.shape == Shape::pointer;
    if (!is_number(points ? *argument.type.element : argument.type) || (points && argument.type.element->is_const))
      throw AnnotationError(
          place, fmt::format("{} cannot be sampled: its {} is neither a number nor a pointer to one that it writes",
                             function.name, argument.name));
  }
  function.is_sampled = true;
}

class Annotator {
 public:
  Annotator(Model& model, const Api& api) : model_(model), api_(api) {}

  void apply(const Table& table) {
    if (table.section == "typedef") apply_typedefs(table);
    if (table.section == "enum") apply_enum(table);
    if (table.section == "struct") apply_struct(table);
    if (table.section == "function") apply_function(table);
    if (table.section != "select") return;
    for (const Entry& entry : table.entries)
      for (const std::string& name : split(entry.key, ' ')) {
        if (model_.is_constant(name))
          model_.selectors[table.names.at(0)][name] = words_of(entry);
        else
          missing(entry.place, "there is no constant " + name);
      }
    model_.selectors.try_emplace(table.names.at(0));
  }

 private:
  static bool is_named(const TypeDecl& type, const std::string& name) {
    return std::any_of(type.aliases.begin(), type.aliases.end(),
                       [&](const std::string& alias) { return glob_matches(name, alias) || family_of(alias) == name; });
  }

  void apply_typedefs(const Table& table) {
    for (const Entry& entry : table.entries) {
      const Words words = words_of(entry);
      const auto found = model_.typedefs.find(entry.key);
      if (found == model_.typedefs.end()) {
        missing(entry.place, "there is no type " + entry.key);
      } else if (found->second.declared) {
        if (model_.owns(*found->second.declared)) found->second.declared->words = words;
      } else {
        model_.typedef_words[entry.key] = words;
        if (words.has("handle")) model_.add_type(TypeDecl::Kind::handle, entry.key).words = words;
      }
    }
  }

  void apply_enum(const Table& table) {
    const std::string& name = table.names.at(0);
    auto* type = const_cast<TypeDecl*>(model_.find_type(name));
    for (const Entry& entry : table.entries) {
      if (entry.key != "macros") continue;
      type = &model_.add_type(TypeDecl::Kind::enumeration, name);
      for (const std::string& glob : entry.texts) {
        const size_t before = type->enumerators.size();
        for (const auto& [macro, value] : model_.macros)
          if (glob_matches(glob, macro)) type->enumerators.push_back({macro, value});
        if (type->enumerators.size() == before) missing(entry.place, "no integer macro matches " + glob);
      }
      std::stable_sort(type->enumerators.begin(), type->enumerators.end(),
                       [](const Enumerator& a, const Enumerator& b) { return a.value < b.value; });
    }
    if (!type || !model_.owns(*type)) return missing(table.place, "there is no enum " + name);
    for (const Entry& entry : table.entries) {
      if (entry.key == "choice_mask") {
        type->choice_mask = std::stoull(entry.texts.at(0));
      } else if (entry.key == "skip") {
        for (const std::string& glob : entry.texts)
          if (!std::erase_if(type->enumerators, [&](const Enumerator& each) { return glob_matches(glob, each.name); }))
            missing(entry.place, fmt::format("{} has no {}", name, glob));
      } else if (entry.key == "effects") {
        apply_entry(std::vector{type}, &TypeDecl::fields, entry);
      } else if (entry.key != "macros") {
        throw AnnotationError(entry.place, "an enum takes macros, skip, choice_mask and effects, not " + entry.key);
      }
    }
  }

  template <class Item, class List, class IsNamed>
  static std::vector<Item*> select(List& list, const Table& table, IsNamed named) {
    std::vector<Item*> chosen;
    for (const std::string& name : table.names) {
      bool found = false;
      for (Item& item : list) {
        if (!named(item, name)) continue;
        found = true;
        if (std::find(chosen.begin(), chosen.end(), &item) == chosen.end()) chosen.push_back(&item);
      }
      if (!found) missing(table.place, fmt::format("there is no {} {}", table.section, name));
    }
    return chosen;
  }

  template <class Item>
  void apply_entry(const std::vector<Item*>& items, std::vector<Member> Item::* members, const Entry& entry) {
    if (entry.key == "effects") {
      for (Item* item : items)
        for (const Effect& effect : effects_of(entry))
          add_effect(model_, item->effects, effect, item->*members, item->name);
      return;
    }
    for (const std::string& path : split(entry.key, ' ')) {
      bool found = false;
      for (Item* item : items) found |= annotate_members(item->*members, path, words_of(entry));
      if (!found && !items.empty())
        missing(entry.place, fmt::format("{} has no argument or field {}", items[0]->name, path));
    }
  }

  void apply_struct(const Table& table) {
    const auto types = select<TypeDecl>(model_.types, table, [](const TypeDecl& type, const std::string& name) {
      return type.kind == TypeDecl::Kind::structure && is_named(type, name);
    });
    for (const Entry& entry : table.entries) apply_entry(types, &TypeDecl::fields, entry);
  }

  void apply_function(const Table& table) {
    const auto functions =
        select<Function>(model_.functions, table, [&](const Function& function, const std::string& name) {
          // A final ! picks the one spelling that has no suffix.
          if (name.ends_with('!')) return function.name == name.substr(0, name.size() - 1);
          const std::string stem =
              function.per_thread_stream() ? function.name.substr(0, function.name.size() - 5) : function.name;
          return function.api == &api_ &&
                 (glob_matches(name, function.family) || name == stem || name == function.name);
        });
    for (const Entry& entry : table.entries) {
      if (entry.key == "intercept") {
        for (Function* function : functions) function->intercept = entry.texts.at(0);
        continue;
      }
      if (entry.key == "times") {
        if (entry.texts != std::vector<std::string>{"sampled"})
          throw AnnotationError(entry.place, "times takes sampled");
        for (Function* function : functions) sample_times(*function, entry.place);
        continue;
      }
      if (entry.key != "hooks" && entry.key != "returns") {
        apply_entry(functions, &Function::arguments, entry);
        continue;
      }
      for (Function* function : functions)
        (entry.key == "hooks" ? function->hooks : function->result.words) = words_of(entry);
    }
  }

  Model& model_;
  const Api& api_;
};

// Tables with globs come first and those for one spelling last, so that the more exact annotation stands.
int exactness(const Table& table) {
  if (table.section == "typedef" || table.section == "enum") return 0;
  if (std::any_of(table.names.begin(), table.names.end(), is_glob)) return table.names[0] == "*" ? 1 : 2;
  const auto is_spelling = [](const std::string& name) { return name.ends_with('!') || family_of(name) != name; };
  return std::all_of(table.names.begin(), table.names.end(), is_spelling) ? 4 : 3;
}

}  // namespace

void annotate(Model& model, const Api& api, std::vector<Table> tables) {
  const auto version = model.macros.find(api.version_macro);
  const bool lenient = version != model.macros.end() && version->second != api.written_for;
  std::stable_sort(tables.begin(), tables.end(),
                   [](const Table& a, const Table& b) { return exactness(a) < exactness(b); });
  Annotator annotator(model, api);
  for (Table& table : tables) {
    table.place.lenient = lenient;
    for (Entry& entry : table.entries) entry.place.lenient = lenient;
    std::stable_partition(table.entries.begin(), table.entries.end(),
                          [](const Entry& entry) { return is_glob(entry.key); });
    annotator.apply(table);
  }
}

}  // namespace cudump::codegen
