#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
#define TOML_MAX_NESTED_VALUES 40  // enough for the deepest layout
#include <toml++/toml.h>

#include <algorithm>

#include "base/sorting.h"
#include "base/text.h"
#include "base/text_file.h"
#include "formatters/user/rules.h"

namespace cudump {
namespace {

constexpr size_t largest_file = size_t{1} << 20;
// This also bounds the depth of dotted keys, which toml++ follows by recursion.
constexpr size_t longest_line = 4096;

struct Entry {
  std::string_view name;
  const toml::node* node;
};

// toml++ sorts by name, but here a later entry wins.
std::vector<Entry> in_file_order(const toml::table& table) {
  std::vector<Entry> entries;
  for (const auto& [key, node] : table) entries.push_back({key.str(), &node});
  sort_stably(entries, [](const Entry& a, const Entry& b) { return a.node->source().begin < b.node->source().begin; });
  return entries;
}

class Reader {
 public:
  Reader(std::string file, Schemas schemas, Rules& rules) : file_(std::move(file)), schemas_(schemas), rules_(rules) {}

  Result<> read(const toml::table& root) {
    types_ = root["types"].as_table();
    return for_each(root, [&](std::string_view section, const toml::node& node) -> Result<> {
      if (section == "types") return for_each(node, std::bind_front(&Reader::read_type, this));
      if (section == "arguments") return for_each(node, std::bind_front(&Reader::read_argument, this));
      if (section == "kernels") return for_each(node, std::bind_front(&Reader::read_kernel, this));
      if (section.find(':') != std::string_view::npos) return error(node, "this belongs under a line [arguments]");
      return error(node, unknown_name("section", section, {"arguments", "kernels", "types"}));
    });
  }

 private:
  std::string origin(const toml::node& node) const { return fmt::format("{}:{}", file_, node.source().begin.line); }
  tl::unexpected<std::string> error(const toml::node& node, const std::string& cause) const {
    return fail("{}: {}", origin(node), cause);
  }

  Result<> for_each(const toml::node& table,
                    const std::function<Result<>(std::string_view, const toml::node&)>& read) const {
    if (!table.is_table()) return error(table, "expected a table");
    for (const auto& [name, node] : in_file_order(*table.as_table()))
      if (auto done = read(name, *node); !done) return done;
    return {};
  }

  Result<> read_argument(std::string_view key, const toml::node& node) {
    return read_style(node).and_then(
        [&](const Style& style) { return rules_.add(origin(node), key, style, schemas_); });
  }

  Result<Style> read_style(const toml::node& node) const {
    if (const auto name = node.value<std::string_view>()) {
      if (name == "hex") return hex_style();
      if (name == "size") return size_style();
      if (name == "hide") return Style();
      return error(node, unknown_name("format", *name, {"hex", "size", "hide"}));
    }
    if (!node.is_table() || node.as_table()->size() != 1)
      return error(node, R"(expected "hex", "size", "hide", { enum = ... } or { flags = ... })");
    const Entry only = in_file_order(*node.as_table()).front();
    if (only.name != "enum" && only.name != "flags")
      return error(node, unknown_name("format", only.name, {"enum", "flags"}));
    const Kind kind = only.name == "enum" ? Kind::enumeration : Kind::flags;
    return read_names(*only.node).map([&](const Type& names) { return named_style(kind, names); });
  }

  Result<Type> read_names(const toml::node& node) const {
    if (const auto name = node.value<std::string_view>()) {
      std::vector<std::string_view> known;
      for (const Schema* schema : schemas_) {
        for (const Type& type : schema->types) {
          if (type.enumerators.empty()) continue;
          if (type.name == *name) return type;
          known.push_back(type.name);
        }
      }
      return error(node, unknown_name("enum", *name, known));
    }
    Type type;
    const auto read = for_each(node, [&](std::string_view name, const toml::node& number) -> Result<> {
      if (!number.is_integer()) return error(number, "expected NAME = INTEGER");
      type.enumerators.push_back({std::string(name), static_cast<uint64_t>(number.as_integer()->get())});
      return {};
    });
    return read.map([&] { return type; });
  }

  Result<> read_kernel(std::string_view glob, const toml::node& parameters) {
    return for_each(parameters, [&](std::string_view key, const toml::node& node) -> Result<> {
      const auto index = parse_number(key);
      if (!index) return error(node, fmt::format("\"{}\" is not a parameter's index, counted from 0", printable(key)));
      return read_layout(node).map([&](const LayoutPtr& layout) {
        rules_.parameters.push_back({origin(node), std::string(glob), *index, layout});
      });
    });
  }

  Result<LayoutPtr> located(const toml::node& node, const Result<LayoutPtr>& layout) const {
    return layout ? layout : error(node, layout.error());
  }

  Result<> read_type(std::string_view name, const toml::node& node) {
    if (Layout::number(name)) return error(node, fmt::format("\"{}\" is a built-in type", name));
    CUDUMP_TRY(find_type(name, node));
    return {};
  }

  // A type may be used above its definition.
  Result<LayoutPtr> find_type(std::string_view name, const toml::node& user) {
    if (LayoutPtr number = Layout::number(name)) return number;
    const toml::node* definition = types_ ? types_->get(name) : nullptr;
    if (!definition) return error(user, unknown_type(name));
    if (const auto known = named_types_.find(definition); known != named_types_.end()) {
      if (!known->second) return error(user, fmt::format("the type \"{}\" holds itself", printable(name)));
      return known->second;
    }
    if (open_types_ == Layout::deepest) return error(user, fmt::format("types nest at most {} deep", Layout::deepest));
    named_types_[definition] = nullptr;
    ++open_types_;
    Result<LayoutPtr> layout = read_layout(*definition);
    --open_types_;
    named_types_[definition] = layout.value_or(nullptr);
    return layout;
  }

  std::string unknown_type(std::string_view name) const {
    std::vector<std::string_view> known = Layout::number_names();
    if (types_)
      for (const Entry& entry : in_file_order(*types_)) known.push_back(entry.name);
    return printable(unknown_name("type", name, known)) +
           " (types are i8 to i64, u8 to u64, f16, bf16, f32, f64, bool, pointer, hex and those under [types])";
  }

  // As "f32", "Shape" or "Shape[2][3]".
  Result<LayoutPtr> read_type_name(std::string_view text, const toml::node& node) {
    std::vector<size_t> counts;  // the innermost first
    while (text.ends_with(']') && text.find('[') != std::string_view::npos) {
      const size_t bracket = text.rfind('[');
      counts.push_back(parse_number(text.substr(bracket + 1, text.size() - bracket - 2)).value_or(0));
      text = text.substr(0, bracket);
    }
    Result<LayoutPtr> layout = find_type(text, node);
    for (const size_t count : counts)
      if (layout) layout = located(node, Layout::array(*layout, count));
    return layout;
  }

  Result<LayoutPtr> read_layout(const toml::node& node) {
    if (!node.is_table()) return read_bare_layout(node, std::nullopt, std::nullopt);
    CUDUMP_TRY(check_keys(*node.as_table(), {"type", "enum", "size", "align"}));
    return read_described_layout(*node.as_table());
  }

  Result<LayoutPtr> read_bare_layout(const toml::node& node, std::optional<size_t> size, std::optional<size_t> align) {
    if (const auto name = node.value<std::string_view>()) return read_type_name(*name, node);
    if (!node.is_array() || node.as_array()->empty())
      return error(node, R"(expected a type such as "f32", or a list of fields)");
    std::vector<Layout::Field> fields;
    for (const toml::node& field : *node.as_array()) CUDUMP_TRY(add_field(fields, field));
    return located(node, Layout::structure(std::move(fields), size, align));
  }

  // A table with a `type`, and what else it says of that. Its keys have been checked.
  Result<LayoutPtr> read_described_layout(const toml::table& table) {
    const toml::node *type = table.get("type"), *names = table.get("enum");
    const std::optional<size_t> size = table["size"].value<int64_t>(), align = table["align"].value<int64_t>();
    if (!type) return error(table, "the key \"type\" is missing");
    if (size && !type->is_array()) return error(table, "only a list of fields takes a size");
    if (align && !std::has_single_bit(*align)) return error(table, "an alignment is a power of two");
    Result<LayoutPtr> layout = read_bare_layout(*type, size, align);
    CUDUMP_TRY(layout);
    if (align) {
      Layout aligned = **layout;
      aligned.alignment = *align;
      layout = std::make_shared<const Layout>(std::move(aligned));
    }
    if (!names) return layout;
    const Result<Type> named = read_names(*names);
    CUDUMP_TRY(named);
    return located(table, Layout::enumeration(*layout, named->enumerators));
  }

  Result<> check_keys(const toml::table& table, const std::vector<std::string_view>& keys) const {
    for (const auto& [key, node] : in_file_order(table)) {
      if (std::ranges::count(keys, key) == 0) return error(*node, unknown_name("key", key, keys));
      if (key != "offset" && key != "size" && key != "align") continue;
      const auto bytes = static_cast<uint64_t>(node->value_exact<int64_t>().value_or(-1));
      if (bytes > largest_parameter_block)
        return error(*node, fmt::format("{} is a count of bytes, and at most {}", key, largest_parameter_block));
    }
    return {};
  }

  Result<> add_field(std::vector<Layout::Field>& fields, const toml::node& node) {
    constexpr const char* form = R"(a field is { name = "...", type = "..." }, with an optional offset in bytes)";
    if (!node.is_table()) return error(node, form);
    const toml::table& field = *node.as_table();
    CUDUMP_TRY(check_keys(field, {"name", "type", "offset", "enum", "size", "align"}));
    const auto name = field["name"].value<std::string>();
    if (!name) return error(node, form);
    const Result<LayoutPtr> type = read_described_layout(field);
    CUDUMP_TRY(type);
    const std::optional<size_t> offset = field["offset"].value<int64_t>();
    const size_t next = (*type)->aligned(fields.empty() ? 0 : fields.back().end());
    fields.push_back({*name, *type, offset.value_or(next)});
    return {};
  }

  std::string file_;
  Schemas schemas_;
  Rules& rules_;
  const toml::table* types_ = nullptr;
  std::unordered_map<const toml::node*, LayoutPtr> named_types_;  // null while one is being read
  size_t open_types_ = 0;
};

bool is_comment(std::string_view line) {
  const size_t start = line.find_first_not_of(" \t");
  return start != std::string_view::npos && line[start] == '#';
}

}  // namespace

Result<> read_toml_file(const std::filesystem::path& path, Schemas schemas, Rules& rules) {
  const std::string name = printable(path.native());
  const auto file = read_text_file(path, largest_file);
  if (!file) return tl::unexpected(file.error());
  std::string text;
  std::string_view rest = file->bytes;
  for (size_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = take_line(rest);
    if (line.size() > longest_line) return fail("{}:{}: a line has at most {} bytes", name, number, longest_line);
    // A comment may be in a legacy encoding, which the parser would refuse.
    text.append(is_comment(line) ? "" : line).append("\n");
  }
  const toml::parse_result parsed = toml::parse(text);
  if (!parsed)
    return fail("{}:{}: {}", name, parsed.error().source().begin.line, printable(parsed.error().description()));
  return Reader(name, schemas, rules).read(parsed.table());
}

}  // namespace cudump
