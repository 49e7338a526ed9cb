#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
#define TOML_MAX_NESTED_VALUES 8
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
    return for_each(root, [&](std::string_view section, const toml::node& node) -> Result<> {
      if (section == "arguments") return for_each(node, std::bind_front(&Reader::read_argument, this));
      if (section == "kernels") return for_each(node, std::bind_front(&Reader::read_kernel, this));
      if (section.find(':') != std::string_view::npos) return error(node, "this belongs under a line [arguments]");
      return error(node, unknown_name("section", section, {"arguments", "kernels"}));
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
      return read_layout(node).map([&](const Layout& layout) {
        rules_.parameters.push_back({origin(node), std::string(glob), *index, layout});
      });
    });
  }

  Result<Layout> read_layout(const toml::node& node) const {
    Layout layout;
    if (const auto name = node.value<std::string_view>()) {
      const auto type = ParameterType::parse(*name);
      if (!type) return error(node, type.error());
      layout.whole = *type;
      return layout;
    }
    if (!node.is_array() || node.as_array()->empty())
      return error(node, R"(expected a type such as "f32", or a list of fields)");
    for (const toml::node& field : *node.as_array())
      if (const auto added = add_field(layout, field); !added) return error(field, added.error());
    return layout;
  }

  static Result<> add_field(Layout& layout, const toml::node& node) {
    constexpr std::string_view form = R"(a field is { name = "...", type = "..." }, with an optional offset in bytes)";
    if (!node.is_table()) return fail("{}", form);
    const toml::table& field = *node.as_table();
    const std::vector<std::string_view> keys = {"name", "type", "offset"};
    for (const Entry& entry : in_file_order(field))
      if (std::ranges::count(keys, entry.name) == 0) return fail("{}", unknown_name("key", entry.name, keys));
    const auto name = field["name"].value<std::string>(), type = field["type"].value<std::string>();
    const auto offset = field["offset"].value_exact<int64_t>();
    if (!name || !type || (field.contains("offset") && offset.value_or(-1) < 0)) return fail("{}", form);
    return ParameterType::parse(*type).and_then(
        [&](ParameterType parsed) { return layout.add_field(*name, parsed, offset); });
  }

  std::string file_;
  Schemas schemas_;
  Rules& rules_;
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
