#include "trace/read/text_log/value_typer.h"

#include <algorithm>

#include "base/text.h"
#include "formatters/render/value_text.h"
#include "trace/calls/kernel.h"

namespace cudump::text_log {
namespace {

using Shape = Node::Shape;

Forms form_of(const Node& node, const Member& hint) {
  switch (node.shape) {
    case Shape::string: return form::string;
    case Shape::bytes: return form::bytes;
    case Shape::list: return form::list;
    case Shape::fields: return form::fields;
    case Shape::in_out: return 0;
    case Shape::atom: break;
  }
  if (!node.remark.empty()) return form::remarked;
  // Any tracer prints these in place of a fuller form.
  if (node.text == "NULL" || node.text == "0x0" || node.text.starts_with('&')) return 0;
  return hint.kind == Kind::opaque && !node.text.starts_with("0x") ? form::pointee : form::plain;
}

// Among values that are passed as void*, these are logs, their lengths and times.
bool varies_behind_void_pointer(const Node& item) {
  return item.shape == Shape::string || item.shape == Shape::in_out ||
         (item.shape == Shape::atom && item.text.find('.') != std::string_view::npos);
}

}  // namespace

const Member ValueTyper::no_hint{"", Kind::null};

std::optional<size_t> find_member(const std::vector<Member>& members, std::string_view name) {
  if (name.ends_with('_')) name.remove_suffix(1);
  const auto found = std::ranges::find(members, name, &Member::name);
  return found == members.end() ? std::nullopt : std::optional<size_t>(found - members.begin());
}

void ValueTyper::write(const Node& node, const Member& hint, Place place) {
  if (hint.kind == Kind::varying) return write_uncompared(node, no_hint);
  if (survey_) survey_->forms[place] |= form_of(node, hint);
  const auto found = ground_.unshared.find(place);
  if (found == ground_.unshared.end()) return write_shared(node, hint, place);
  if (found->second != form::remarked) return write_uncompared(node, hint);
  if (node.shape == Shape::atom && !node.remark.empty()) return write_remarked(node, hint, false);
  write_shared(node, hint, place);
}

void ValueTyper::write_uncompared(const Node& node, const Member& hint) {
  Survey* const survey = std::exchange(survey_, nullptr);
  const auto varying = out_.open(Kind::varying);
  write_shared(node, hint.kind == Kind::varying ? no_hint : hint, 0);
  out_.close(varying);
  survey_ = survey;
}

void ValueTyper::write_shared(const Node& node, const Member& hint, Place place) {
  switch (node.shape) {
    case Shape::atom: return node.remark.empty() ? write_atom(node.text, hint) : write_remarked(node, hint, true);
    case Shape::string: return out_.string(unescape(node.text));
    case Shape::bytes: return write_bytes(node);
    case Shape::list: return write_list(node, hint, place);
    case Shape::fields: return write_fields(node, hint, place);
    case Shape::in_out: {
      const auto both = out_.open(Kind::in_out);
      write(node.children[0], hint, place_in(place, "=>"));
      write(node.children[1], hint, place);
      return out_.close(both);
    }
  }
}

void ValueTyper::write_atom(std::string_view text, const Member& hint) {
  if (text == "NULL") {
    const bool is_typed = hint.kind == Kind::handle || hint.kind == Kind::device_pointer;
    return is_typed ? write_integer(0, text, hint) : out_.null();
  }
  const bool wants_real = hint.kind == Kind::float32 || hint.kind == Kind::float64;
  if (const auto bits = parse_integer(text); bits && !wants_real) return write_integer(*bits, text, hint);
  if (const auto address = text.starts_with('&') ? parse_integer(text.substr(1)) : std::nullopt)
    return out_.scalar(Kind::unread, *address);
  if (text == "true" || text == "false") return out_.boolean(text == "true");
  if (write_named(text, hint)) return;
  if (const auto real = parse_number<double>(text)) return out_.float64(*real);
  // zluda_trace prints a block of opaque bytes as one long number.
  if (text.starts_with("0x") && std::ranges::all_of(text, is_name_letter))
    return write_bytes({Shape::bytes, {}, text.substr(2)});
  out_.text(respell_old_uuid(text).value_or(std::string(text)));
}

void ValueTyper::write_integer(uint64_t bits, std::string_view text, const Member& hint) {
  const bool is_hex = text.starts_with("0x");
  switch (hint.kind) {
    case Kind::enumeration:
    case Kind::flags:
    case Kind::handle: return out_.typed(hint.kind, hint.type, bits);
    case Kind::device_pointer: return out_.scalar(hint.kind, bits);
    case Kind::host_pointer:
    case Kind::word:
      if (is_hex) return out_.scalar(hint.kind, bits);
      break;
    default: break;
  }
  if (text.starts_with('-')) return out_.signed_int(static_cast<int64_t>(bits));
  out_.scalar(is_hex ? Kind::hex : Kind::unsigned_int, bits);
}

// An enumerator, or flags such as A | B | 0x10.
bool ValueTyper::write_named(std::string_view text, const Member& hint) {
  Value named{hint.kind == Kind::flags ? Kind::flags : Kind::enumeration};
  const std::vector<std::string_view> words = split(text, ' ');
  for (const std::string_view word : words) {
    if (const auto enumerator = vocabulary_.enumerator(word)) {
      named.type = enumerator->type;
      named.bits |= enumerator->bits;
    } else if (const auto bits = parse_integer(word)) {
      named.bits |= *bits;
    } else if (word != "|") {
      return false;
    }
  }
  if (named.type == no_type) return false;
  out_.typed(words.size() > 1 ? Kind::flags : named.kind, hint.kind == Kind::flags ? hint.type : named.type,
             named.bits);
  return true;
}

void ValueTyper::write_remarked(const Node& node, const Member& hint, bool with_remark) {
  const std::vector<std::string_view> words =
      node.remark.starts_with("image ") ? split(node.remark, ' ') : std::vector<std::string_view>();
  const bool is_image = words.size() == 4 && words[3] == "bytes";
  if (!is_image) {
    auto known = process_.kernel_ids.find(node.remark);
    if (known == process_.kernel_ids.end()) {
      known = process_.kernel_ids.emplace(node.remark, process_.kernel_ids.size() + 1).first;
      process_.kernels[known->second] = {known->first, known->first};
    }
    kernel_ = known->second;
  }
  if (!with_remark) return write_atom(node.text, hint);
  const auto remarked = out_.open(is_image ? Kind::image : Kind::kernel);
  write_atom(node.text, hint);
  out_.unsigned_int(is_image ? parse_integer(words[2]).value_or(0) : kernel_);
  if (is_image) out_.text(words[1].substr(0, words[1].find(',')));
  out_.close(remarked);
}

// Text does not tell bytes that may hold garbage from others.
void ValueTyper::write_bytes(const Node& node) {
  const std::string bytes = bytes_of_hex(node.text);
  const bool is_shortened = !node.remark.empty();
  if (survey_) survey_->shortens_bytes |= is_shortened;
  if (!is_shortened && (ground_.whole_bytes || bytes.size() <= ValueText::short_bytes))
    return out_.blob(Kind::opaque, bytes);
  const auto shortened = out_.open(Kind::map);
  out_.key("start").blob(Kind::opaque, std::string_view(bytes).substr(0, ValueText::short_bytes / 2));
  out_.key("bytes").unsigned_int(parse_integer(node.remark).value_or(bytes.size()));
  out_.close(shortened);
}

void ValueTyper::write_list(const Node& node, const Member& hint, Place place) {
  const bool is_untyped = hint.kind == Kind::host_pointer;
  if (kernel_ != 0 && (is_untyped || hint.kind == Kind::null)) return write_parameters(node, place);
  const auto list = out_.open(Kind::list);
  const Place items = place_in(place, "[]");
  for (const Node& item : node.children) {
    if (is_untyped && varies_behind_void_pointer(item))
      write_uncompared(item, hint);
    else
      write(item, hint, items);
  }
  out_.close(list);
}

void ValueTyper::write_parameters(const Node& node, Place place) {
  const auto parameters = out_.open(Kind::parameters);
  out_.unsigned_int(kernel_);
  Kernel& kernel = process_.kernels[std::exchange(kernel_, 0)];
  if (kernel.parameters.size() != node.children.size()) {
    // Sizes are lost, but the one question is which are pointers.
    kernel.parameters.assign(node.children.size(), {0, sizeof(uint64_t)});
    assign_parameter_kinds(kernel, {});
  }
  for (size_t index = 0; index < node.children.size(); ++index) {
    const bool points = index < kernel.parameters.size() && kernel.parameters[index].kind == Kind::device_pointer;
    write_shared(node.children[index], {"", points ? Kind::device_pointer : Kind::word}, place_in(place, "[]"));
  }
  out_.close(parameters);
}

// With a field that the schema lacks, they become a map. Both are compared by name.
void ValueTyper::write_fields(const Node& node, const Member& hint, Place place) {
  const Type* type = hint.kind == Kind::structure ? vocabulary_.schema()->type(hint.type) : nullptr;
  const auto index_of = [&](const Node& field) { return type ? find_member(type->fields, field.name) : std::nullopt; };
  const bool is_structure = type && std::ranges::all_of(node.children, [&](const Node& field) {
                              return field.name.empty() || index_of(field).value_or(SIZE_MAX) <= UINT8_MAX;
                            });
  const auto fields = is_structure ? out_.open(Kind::structure, hint.type) : out_.open(Kind::map);
  for (const Node& field : node.children) {
    if (field.name.empty()) continue;  // the ... of what is not shown
    const auto index = index_of(field);
    const std::string_view name = index ? type->fields[*index].name : field.name;
    if (is_structure && index)
      out_.index(static_cast<uint8_t>(*index));
    else
      out_.text(name);
    write(field, index ? type->fields[*index] : no_hint, place_in(place, name));
  }
  out_.close(fields);
}

}  // namespace cudump::text_log
