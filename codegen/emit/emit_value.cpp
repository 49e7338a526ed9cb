#include "codegen/emit/emit_value.h"

namespace cudump::codegen {
namespace {

using Shape = CType::Shape;

bool has_direction(const Words& words) {
  return words.has("in") || words.has("out") || words.has("inout") || words.has("count") || words.has("string");
}

// A name that no enclosing lambda has taken.
std::string item_name(const std::string& code) {
  return code.starts_with("item") ? code.substr(0, code.find('.')) + "_" : "item";
}

std::string marked(const Words& words, const std::string& write) {
  return words.has("varies") ? fmt::format("out.within(Kind::varying, [&] {{ {} }});", write) : write;
}

}  // namespace

CType ValueEmitter::named_type(const Words& words) const {
  const std::string& name = words["as"];
  if (const auto found = model_.typedefs.find(name); found != model_.typedefs.end()) return found->second;
  static const std::map<std::string, Shape> built_in{
      {"bool", Shape::boolean},          {"char", Shape::character},        {"int", Shape::signed_int},
      {"int64_t", Shape::signed_int},    {"unsigned", Shape::unsigned_int}, {"uint8_t", Shape::unsigned_int},
      {"uint64_t", Shape::unsigned_int}, {"size_t", Shape::unsigned_int},   {"float", Shape::float32},
      {"double", Shape::float64},        {"void*", Shape::pointer}};
  if (!built_in.contains(name)) throw AnnotationError(words.place, "there is no type " + name);
  CType type{built_in.at(name), name};
  if (type.shape == Shape::pointer) type.element = std::make_shared<CType>();
  return type;
}

std::string ValueEmitter::type_id(const std::string& name, const Words& words) const {
  if (name == "none") return "no_type";
  const TypeDecl* type = model_.find_type(name);
  if (!type) throw AnnotationError(words.place, "there is no enum " + name);
  return fmt::format("{} /* {} */", type->id, name);
}

bool ValueEmitter::follows(const CType& type, const Words& words) const {
  if (words.has("with")) return !words.has("early");
  if (type.shape != Shape::pointer || model_.words_of_typedef(type)) return false;
  if (has_direction(words) || words.has("bytes") || words.has("select")) return true;
  if (words.has("address") || words.has("device")) return false;
  // Nothing says that a char* is a string, or that it ends.
  return type.element->shape != Shape::nothing && (type.element->shape != Shape::character || type.element->is_const);
}

std::string ValueEmitter::value(const CType& type, const std::string& code, const Words& words,
                                const Scope& scope) const {
  if (words.has("with")) {
    std::string call = translate(model_, words["with"], scope, words.place);
    const size_t open = call.find('(');
    if (open == std::string::npos) throw AnnotationError(words.place, "with= takes a call, such as write_this(name)");
    return call.insert(open + 1, "out, ") + ";";
  }
  if (follows(type, words)) return pointer(type, code, words, scope);
  if (words.has("out") || words.has("in") || words.has("inout"))
    throw AnnotationError(words.place, fmt::format("{} is not a pointer", code));
  if (words.has("varies")) return marked(words, value(type, code, words.without({"varies"}), scope));
  if (words.has("select")) return selection(type, code, words, scope);
  if (words.has("opaque") || words.has("reserved") || (words.has("bytes") && type.shape == Shape::array))
    return fmt::format("out.object(Kind::{}, {});", words.has("bytes") ? "bytes" : "opaque", code);
  if (type.shape == Shape::array) return array(type, code, words, scope);
  return scalar(type, code, words, scope);
}

std::string ValueEmitter::pointer(const CType& type, const std::string& code, const Words& words,
                                  const Scope& scope) const {
  const bool annotated = has_direction(words) || words.has("bytes");
  const bool is_output = !words.has("always") && (words.has("out") || (!annotated && !type.element->is_const));
  const bool trusted = annotated && !believed_ && !words.has("always") && !words.has("checked");
  const std::string access = fmt::format("Access{{{}, {}}}", is_output, trusted);
  const auto expression = [&](const char* word) { return translate(model_, words[word], scope, words.place); };

  if (words.has("bytes"))
    return marked(words, fmt::format("out.pointed_bytes({}, {}, {});", code, expression("bytes"), access));
  if (type.element->shape == Shape::nothing && words.has("select") && !words.has("count"))
    return selection(type, code, words, scope);
  const CType element = words.has("as") && type.element->shape == Shape::nothing ? named_type(words) : *type.element;
  if (element.shape == Shape::nothing)
    throw AnnotationError(words.place,
                          fmt::format("{} points to no known type: give as=, bytes=, select= or address", code));
  const std::string typed =
      type.element->shape == Shape::nothing ? fmt::format("static_cast<{} const*>({})", element.spelling, code) : code;
  if (element.shape == Shape::character && !words.has("count")) {
    const bool bounded = words.has("string") && !words.values.at("string").empty();
    return marked(words,
                  fmt::format("out.c_string({}, {}, {});", typed, bounded ? expression("string") : "SIZE_MAX", access));
  }

  Words inner = words.without({"in", "out", "inout", "always", "count", "inner_count"});
  if (type.element->shape == Shape::nothing) inner.values.erase("as");
  if (words.has("inner_count")) inner.values["count"] = words["inner_count"];
  // A pointer that was itself an output may never have been written.
  const ValueEmitter emitter(model_, believed_ || is_output);
  const std::string item = item_name(code);
  const std::string body = emitter.value(element, item, inner, scope);
  if (!words.has("count"))
    return fmt::format("out.pointee({}, {}, [&](const auto& {}) {{ {} }});", typed, access, item, body);
  return fmt::format("out.array({}, {}, {}, [&](const auto& {}, [[maybe_unused]] size_t i) {{ {} }});", typed,
                     expression("count"), access, item, body);
}

std::string ValueEmitter::array(const CType& type, const std::string& code, const Words& words,
                                const Scope& scope) const {
  if (type.element->shape == Shape::character)
    return words.has("string") ? fmt::format("out.string({{{0}, strnlen({0}, sizeof {0})}});", code)
                               : fmt::format("out.object(Kind::bytes, {});", code);
  const std::string item = item_name(code);
  const std::string count = words.has("count") ? translate(model_, words["count"], scope, words.place) : "SIZE_MAX";
  return fmt::format("out.fixed_array({}, {}, [&](const auto& {}) {{ {} }});", code, count, item,
                     value(*type.element, item, words.without({"count"}), scope));
}

std::string ValueEmitter::selection(const CType& type, const std::string& code, const Words& words,
                                    const Scope& scope) const {
  const auto selector = model_.selectors.find(words["select"]);
  if (selector == model_.selectors.end())
    throw AnnotationError(words.place, "there is no [select." + words["select"] + "]");
  const std::string by = translate(model_, words["by"], scope, words.place);
  const bool is_pointer = type.shape == Shape::pointer;
  std::string chain;
  for (auto [constant, chosen] : selector->second) {
    // The type behind a pointer is the selector's to say, and its direction the argument's.
    if (is_pointer && !chosen.has("address") && !chosen.has("number") && !chosen.has("with"))
      chosen.values.emplace(words.has("in") ? "in" : "out", "");
    if (words.has("checked")) chosen.values.emplace("checked", "");
    chain += or_unannotated(chosen, [&, name = constant](const Words& fitting) {
      return fmt::format("if (selected == bits_of({})) {{ {} }}\nelse ", name, value(type, code, fitting, scope));
    });
  }
  return fmt::format("{{ [[maybe_unused]] const uint64_t selected = bits_of({});\n{}{{ {} }} }}", by, chain,
                     value(type, code, Words{}, scope));
}

std::optional<Number> ValueEmitter::number(const CType& type, const Words& words) const {
  for (const char* word : {"with", "varies", "select", "opaque", "reserved", "in", "out", "inout"})
    if (words.has(word)) return std::nullopt;
  if (follows(type, words) || type.shape == Shape::array) return std::nullopt;
  const auto* alias = words.has("number") ? nullptr : model_.words_of_typedef(type);
  if (words.has("flags")) return Number{"flags", type_id(words["flags"], words)};
  if (words.has("enum")) return Number{"enumeration", type_id(words["enum"], words)};
  if (words.has("handle")) return Number{"handle", type_id(words["handle"], words)};
  if (words.has("hex")) return Number{"hex"};
  if (words.has("device") || (alias && alias->second.has("device"))) return Number{"device_pointer"};
  if (alias && alias->second.has("handle")) return Number{"handle", type_id(alias->first, words)};
  if (words.has("number") && type.shape == Shape::pointer) return Number{"unsigned_int"};
  if (words.has("address") || type.shape == Shape::pointer) return Number{"host_pointer"};
  switch (type.shape) {
    case Shape::boolean: return Number{"boolean"};
    case Shape::character:
    case Shape::signed_int: return Number{"signed_int"};
    case Shape::unsigned_int: return Number{"unsigned_int"};
    case Shape::float32: return Number{"float32"};
    case Shape::float64: return Number{"float64"};
    default: break;
  }
  const TypeDecl* declared = type.shape == Shape::declared ? type.declared : nullptr;
  if (!declared || declared->kind == TypeDecl::Kind::structure || declared->words.has("by_hand")) return std::nullopt;
  return Number{declared->kind == TypeDecl::Kind::handle ? "handle" : "enumeration", std::to_string(declared->id)};
}

std::string ValueEmitter::scalar(const CType& type, const std::string& code, const Words& words,
                                 const Scope& scope) const {
  if (const std::optional<Number> plain = number(type, words)) {
    const auto& [kind, id] = *plain;
    if (kind == "signed_int" || kind.starts_with("float")) return fmt::format("out.{}({});", kind, code);
    const std::string bits =
        fmt::format("{}({})", kind == "flags" || kind == "hex" ? "unsigned_bits_of" : "bits_of", code);
    if (kind == "boolean") return fmt::format("out.boolean({} != 0);", bits);
    if (kind == "flags" || kind == "enumeration" || kind == "handle")
      return fmt::format("out.typed(Kind::{}, {}, {});", kind, id, bits);
    return fmt::format("out.scalar(Kind::{}, {});", kind, bits);
  }
  if (type.shape != Shape::declared) return fmt::format("out.object(Kind::opaque, {});", code);
  const TypeDecl& declared = *type.declared;
  if (declared.spelling.empty()) return structure(declared, code, &scope);
  // Two optional APIs may each have the same type, under ids of their own, so theirs get no Display.
  const bool has_display = !model_.core || !model_.owns(declared) || declared.words.has("by_hand");
  const std::string tag =
      words.has("tag") ? fmt::format(", bits_of({})", translate(model_, words["tag"], scope, words.place)) : "";
  if (!has_display) return fmt::format("write_struct_{}(out, {}{});", declared.id, code, tag);
  return fmt::format("Display<{}>::write(out, {}{});", declared.spelling, code, tag);
}

std::string ValueEmitter::field(const Member& member, size_t index, const Scope& scope) const {
  return or_unannotated(member.words, [&](const Words& words) -> std::string {
    // Reading the wrong member of a union would follow pointers that are not there.
    if (words.has("never") || (member.in_union && !words.has("when") && !words.has("otherwise"))) return "";
    const std::string code =
        member.is_bit_field ? fmt::format("(+{}{})", scope.prefix, member.name) : scope.prefix + member.name;
    std::string write = fmt::format("out.index({}); {}", index, value(member.type, code, words, scope));
    if (words.has("reserved")) write = fmt::format("if (!out.in_output() && !is_zero({})) {{ {} }}", code, write);
    if (words.has("otherwise")) return fmt::format("if (out.size() == fields.body_at) {{ {} }}\n", write);
    if (!words.has("when")) return write + "\n";
    // The driver writes this field, though the struct may be an input.
    if (words["when"].find("succeeded") != std::string::npos)
      return fmt::format("out.postpone(); if ({}) {{ {} }}\n",
                         translate_condition(model_, words["when"], scope, words.place), write);
    return fmt::format("if ({}) {{ {} }}\n", translate_condition(model_, words["when"], scope, words.place), write);
  });
}

std::string ValueEmitter::structure(const TypeDecl& type, const std::string& code, const Scope* outer) const {
  constexpr size_t most_fields = 255;
  if (type.fields.size() > most_fields) return fmt::format("out.object(Kind::opaque, {});", code);
  const Scope scope{type.fields, code + ".", outer};
  std::string fields, fallback;
  for (size_t index = 0; index < type.fields.size(); ++index)
    (type.fields[index].words.has("otherwise") ? fallback : fields) += field(type.fields[index], index, scope);
  if (fields.empty()) return fmt::format("out.object(Kind::opaque, {});", code);
  return fmt::format("{{\nconst auto fields = out.open(Kind::structure, {});\n{}{}out.close(fields);\n}}", type.id,
                     fields, fallback);
}

}  // namespace cudump::codegen
