#include "debug_info/parameter_types.h"

#include <map>
#include <set>

#include "debug_info/attributes.h"

namespace cudump {
namespace {

using dwarf::children_of;
using dwarf::number_of;
using dwarf::reference_of;
using Fields = std::vector<Layout::Field>;

// Base classes do not show as nesting, so this is more than a layout's limit.
constexpr size_t deepest_type = 64;

std::string bare_name_of(Dwarf_Die& entry) {
  const char* name = dwarf::text_of(entry, DW_AT_name);
  return name ? name : "";
}

// Without its typedefs and qualifiers.
std::optional<Dwarf_Die> type_of(Dwarf_Die& entry) {
  std::optional<Dwarf_Die> type = reference_of(entry, DW_AT_type);
  if (!type || dwarf_peel_type(&*type, &*type) != 0) return std::nullopt;
  return dwarf_hasattr(&*type, DW_AT_signature) != 0 ? reference_of(*type, DW_AT_signature) : type;
}

LayoutPtr sized_number(std::string_view family, Dwarf_Word size) {
  return Layout::number(fmt::format("{}{}", family, 8 * size));
}

LayoutPtr read_base_type(Dwarf_Die& type) {
  const Dwarf_Word size = number_of(type, DW_AT_byte_size).value_or(0);
  switch (number_of(type, DW_AT_encoding).value_or(0)) {
    case DW_ATE_boolean: return size == 1 ? Layout::number("bool") : nullptr;
    case DW_ATE_float: return bare_name_of(type) == "__bf16" ? Layout::number("bf16") : sized_number("f", size);
    case DW_ATE_signed:
    case DW_ATE_signed_char: return sized_number("i", size);
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_UTF: return sized_number("u", size);
    default: return nullptr;
  }
}

// A cubin has the enumerators of a scoped enum by their mangled names.
std::string enumerator_name(Dwarf_Die& enumerator) {
  const std::string name = kernel_signature(bare_name_of(enumerator));
  return name.substr(name.rfind(':') + 1);
}

LayoutPtr read_enumeration(Dwarf_Die& type) {
  std::vector<Enumerator> enumerators;
  bool has_negative = false;
  for (Dwarf_Die& child : children_of(type)) {
    const std::optional<Dwarf_Word> value = number_of(child, DW_AT_const_value);
    if (dwarf_tag(&child) != DW_TAG_enumerator || !value) continue;
    has_negative |= static_cast<int64_t>(*value) < 0;
    enumerators.push_back({enumerator_name(child), *value});
  }
  std::optional<Dwarf_Die> underlying = type_of(type);
  const Dwarf_Word size = number_of(type, DW_AT_byte_size).value_or(0);
  const LayoutPtr integer = underlying ? read_base_type(*underlying) : sized_number(has_negative ? "i" : "u", size);
  return integer ? Layout::enumeration(integer, std::move(enumerators)).value_or(integer) : nullptr;
}

std::optional<Dwarf_Word> item_count(Dwarf_Die& subrange) {
  if (const std::optional<Dwarf_Word> count = number_of(subrange, DW_AT_count)) return count;
  const std::optional<Dwarf_Word> last = number_of(subrange, DW_AT_upper_bound);
  return last ? std::optional(*last + 1) : std::nullopt;
}

// Nothing for a virtual base class, whose place is known only as the program runs.
std::optional<Dwarf_Word> byte_offset(Dwarf_Die& member) {
  Dwarf_Attribute attribute;
  if (!dwarf_attr(&member, DW_AT_data_member_location, &attribute)) return 0;
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  if (dwarf_getlocation(&attribute, &operations, &count) != 0) return std::nullopt;
  if (count != 1 || operations->atom != DW_OP_plus_uconst) return std::nullopt;
  return operations->number;
}

std::optional<Layout::Field> placed_field(Dwarf_Die& member, const LayoutPtr& type) {
  const std::optional<Dwarf_Word> offset = byte_offset(member);
  if (!offset || *offset > largest_parameter_block) return std::nullopt;
  const Dwarf_Word bits = number_of(member, DW_AT_bit_size).value_or(0);
  Dwarf_Word first = number_of(member, DW_AT_data_bit_offset).value_or(8 * *offset);
  // Before DWARF 4, bits are counted down from the top of the word that holds them.
  if (const std::optional<Dwarf_Word> from_top = number_of(member, DW_AT_bit_offset))
    first += 8 * number_of(member, DW_AT_byte_size).value_or(type->size) - *from_top - bits;
  return Layout::Field{bare_name_of(member), type, first / 8, first % 8, bits};
}

// Base classes may use one name several times: "value", "value_2".
void make_names_unique(Fields& fields) {
  std::set<std::string> taken;
  std::map<std::string, size_t> uses;
  for (Layout::Field& field : fields) {
    const std::string wanted = field.name;
    size_t& count = uses.try_emplace(wanted, 1).first->second;
    while (taken.contains(field.name)) {
      ++count;
      field.name = fmt::format("{}_{}", wanted, count);
    }
    taken.insert(field.name);
  }
}

class TypeReader {
 public:
  LayoutPtr read_type_of(Dwarf_Die& entry, bool in_array) {
    std::optional<Dwarf_Die> type = type_of(entry);
    if (!type || depth_ == deepest_type) return nullptr;
    // It is null while it is being read, which ends a cycle.
    const auto [known, is_new] = known_.try_emplace({type->addr, in_array});
    if (!is_new) return known->second;
    ++depth_;
    const LayoutPtr layout = read(*type, in_array);
    --depth_;
    known->second = layout ? layout : as_bytes(*type);
    return known->second;
  }

 private:
  static LayoutPtr as_bytes(Dwarf_Die& type) {
    Dwarf_Word size = 0;
    return dwarf_aggregate_size(&type, &size) == 0 ? Layout::bytes(size).value_or(nullptr) : nullptr;
  }

  // Null for a union too, since nothing tells which of its members is in use.
  LayoutPtr read(Dwarf_Die& type, bool in_array) {
    switch (dwarf_tag(&type)) {
      case DW_TAG_base_type: return read_base_type(type);
      case DW_TAG_enumeration_type: return read_enumeration(type);
      case DW_TAG_pointer_type:
      case DW_TAG_reference_type:
      case DW_TAG_rvalue_reference_type:
        // An array is often filled only in part, and the stale pointers in the rest of it are no fault.
        return Layout::number(in_array ? "hex64" : "pointer");
      case DW_TAG_array_type: return read_array(type);
      case DW_TAG_structure_type:
      case DW_TAG_class_type: return read_struct(type, in_array);
      default: return nullptr;
    }
  }

  LayoutPtr read_array(Dwarf_Die& type) {
    LayoutPtr layout = read_type_of(type, true);
    // Characters are padding, or text with garbage behind its end.
    std::optional<Dwarf_Die> item = type_of(type);
    const bool is_of_characters = item && bare_name_of(*item) == "char";
    std::vector<Dwarf_Die> dimensions = children_of(type);
    if (is_of_characters || dimensions.empty()) return nullptr;
    for (; layout && !dimensions.empty(); dimensions.pop_back())
      layout = Layout::array(layout, item_count(dimensions.back()).value_or(0)).value_or(nullptr);
    return layout;
  }

  LayoutPtr read_struct(Dwarf_Die& type, bool in_array) {
    const std::string name = bare_name_of(type);
    const std::optional<Dwarf_Word> size = number_of(type, DW_AT_byte_size);
    if (!size || dwarf_hasattr(&type, DW_AT_declaration) != 0) return nullptr;
    if (*size == 2 && name == "__half") return Layout::number("f16");
    if (*size == 2 && name == "__nv_bfloat16") return Layout::number("bf16");
    Fields fields;
    for (Dwarf_Die& child : children_of(type)) {
      const int tag = dwarf_tag(&child);
      const bool is_static = dwarf_hasattr(&child, DW_AT_declaration) != 0;
      if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) || is_static) continue;
      // A member that was left out would pass for padding.
      if (!add_member(fields, child, in_array) || fields.size() > Layout::most_values) return nullptr;
    }
    if (fields.empty() && *size > 1) return nullptr;
    make_names_unique(fields);
    return Layout::structure(std::move(fields), size).value_or(nullptr);
  }

  // The members of a base class or of an anonymous struct are the struct's own, as they are in C++.
  bool add_member(Fields& fields, Dwarf_Die& member, bool in_array) {
    const LayoutPtr type = read_type_of(member, in_array);
    std::optional<Layout::Field> field = type ? placed_field(member, type) : std::nullopt;
    if (!field) return false;
    const bool is_base_in_cubin = field->name.starts_with("__b_");
    const bool is_unnamed = field->name.empty() || is_base_in_cubin;
    if (type->kind == Kind::map && (is_unnamed || type->fields.empty())) {
      for (Layout::Field inner : type->fields) {
        inner.offset += field->offset;
        fields.push_back(std::move(inner));
      }
      return true;
    }
    // The compiler calls it "_vptr.CLASS", which would read as a path.
    if (field->name.starts_with("_vptr")) field->name = "vptr";
    if (is_unnamed) field->name = "unnamed";
    fields.push_back(std::move(*field));
    return true;
  }

  std::map<std::pair<const void*, bool>, LayoutPtr> known_;
  size_t depth_ = 0;
};

}  // namespace

KernelLayouts parameter_layouts(Dwarf_Die function) {
  // An optimised function may list only the parameters that it uses.
  function = reference_of(function, DW_AT_abstract_origin).value_or(function);
  TypeReader reader;
  KernelLayouts layouts;
  for (Dwarf_Die& child : children_of(function)) {
    const bool is_pack = dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack;
    for (Dwarf_Die& parameter : is_pack ? children_of(child) : std::vector{child})
      if (dwarf_tag(&parameter) == DW_TAG_formal_parameter) layouts.push_back(reader.read_type_of(parameter, false));
  }
  return layouts;
}

}  // namespace cudump
