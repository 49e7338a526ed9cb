#include "debug_info/stored_layouts.h"

#include <unordered_map>

#include "base/text.h"

namespace cudump {
namespace {

// Writes each type once, behind those that it holds, and numbers them from 1.
class TypeTable {
 public:
  explicit TypeTable(Encoder& out) : out_(out) {}

  uint64_t number_of(const LayoutPtr& type) const { return type ? numbers_.at(type.get()) : 0; }

  void add(const LayoutPtr& type) {
    if (!type || numbers_.contains(type.get())) return;
    add(type->item);
    for (const Layout::Field& field : type->fields) add(field.type);
    const auto map = out_.open(Kind::map);
    out_.key("size").unsigned_int(type->size);
    if (!type->number_name.empty()) out_.key("number").text(type->number_name);
    if (!type->enumerators.empty()) write_enumerators(type->enumerators);
    if (type->item) out_.key("item").unsigned_int(number_of(type->item));
    if (type->kind == Kind::map) write_fields(type->fields);
    out_.close(map);
    numbers_.emplace(type.get(), numbers_.size() + 1);
  }

 private:
  void write_enumerators(const std::vector<Enumerator>& enumerators) {
    const auto map = out_.key("enum").open(Kind::map);
    for (const auto& [name, value] : enumerators) out_.key(name).unsigned_int(value);
    out_.close(map);
  }

  void write_fields(const std::vector<Layout::Field>& fields) {
    const auto map = out_.key("fields").open(Kind::map);
    for (const Layout::Field& field : fields) {
      const auto list = out_.key(field.name).open(Kind::list);
      for (const uint64_t number : {number_of(field.type), field.offset, field.first_bit, field.bits})
        out_.unsigned_int(number);
      out_.close(list);
    }
    out_.close(map);
  }

  Encoder& out_;
  std::unordered_map<const Layout*, uint64_t> numbers_;
};

LayoutPtr numbered_type(const std::vector<LayoutPtr>& types, const Value& number) {
  return number.bits - 1 < types.size() ? types[number.bits - 1] : nullptr;
}

Result<LayoutPtr> read_stored_number(const Value& type) {
  const std::string_view name = type.find("number").body;
  const LayoutPtr number = Layout::number(name);
  if (!number || number->size == 0) return fail("there is no type \"{}\"", printable(name));
  std::vector<Enumerator> enumerators;
  for_each_entry(type.find("enum"), [&](const Value& key, const Value& value) {
    enumerators.push_back({std::string(key.body), value.bits});
  });
  return enumerators.empty() ? number : Layout::enumeration(number, std::move(enumerators));
}

Result<LayoutPtr> read_stored_type(const Value& type, const std::vector<LayoutPtr>& earlier) {
  constexpr const char* undefined = "a type is used before it is defined";
  const uint64_t size = type.find("size").bits;
  if (type.find("number").kind != Kind::null) return read_stored_number(type);
  if (type.find("item").kind != Kind::null) {
    const LayoutPtr item = numbered_type(earlier, type.find("item"));
    return item ? Layout::array(item, size / item->size) : fail(undefined);
  }
  if (type.find("fields").kind == Kind::null) return Layout::bytes(size);
  std::vector<Layout::Field> fields;
  for_each_entry(type.find("fields"), [&](const Value& name, const Value& field) {
    fields.push_back({std::string(name.body), numbered_type(earlier, field.at(0)), field.at(1).bits, field.at(2).bits,
                      field.at(3).bits});
  });
  for (const Layout::Field& field : fields)
    if (!field.type) return fail(undefined);
  return Layout::structure(std::move(fields), size);
}

}  // namespace

void write_layouts(Encoder& out, const KernelLayouts& layouts) {
  TypeTable table(out);
  const auto types = out.key("types").open(Kind::list);
  for (const LayoutPtr& layout : layouts) table.add(layout);
  out.close(types);
  const auto parameters = out.key("parameters").open(Kind::list);
  for (const LayoutPtr& layout : layouts) out.unsigned_int(table.number_of(layout));
  out.close(parameters);
}

Result<KernelLayouts> read_layouts(const Value& definition) {
  std::vector<LayoutPtr> types;
  for (std::string_view rest = definition.find("types").kind == Kind::list ? definition.find("types").body : "";
       !rest.empty();) {
    const Result<LayoutPtr> type = read_stored_type(take_value(rest), types);
    CUDUMP_TRY(type);
    types.push_back(*type);
  }
  KernelLayouts layouts;
  for_each_child(definition.find("parameters"),
                 [&](const Value& number) { layouts.push_back(numbered_type(types, number)); });
  if (count_values(layouts) > Layout::most_values) return fail("they hold more than {} values", Layout::most_values);
  return layouts;
}

}  // namespace cudump
