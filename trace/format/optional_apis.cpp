#include "trace/format/optional_apis.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"

namespace cudump {

Result<ApiNames> parse_apis(std::string_view list) {
  const std::vector<std::string_view> built = split(built_api_names(), ' ');
  const auto refuse = [&](const std::string& cause) {
    return fail("{}; this build has {}", cause,
                built.empty() ? "no optional API" : fmt::format("{}", fmt::join(built, ", ")));
  };
  ApiNames names;
  for (const std::string_view part : split(list, ',')) {
    for (const std::string_view name : split(part, ' ')) {
      if (name == "all")
        names.insert(names.end(), built.begin(), built.end());
      else if (lists(built_api_names(), ' ', name))
        names.emplace_back(name);
      else if (lists(left_out_api_names(), ' ', name))
        return refuse(fmt::format("{} was left out when cudump was built, which needs its header", name));
      else if (name != "driver")
        return refuse(fmt::format("there is no API \"{}\"", printable(name)));
    }
  }
  return names;
}

Schema schema_with(const ApiNames& apis) {
  Schema schema = Schema::parse(apis.empty() ? built_in_schema_text() : full_schema_text()).value();
  if (!apis.empty())
    std::erase_if(schema.functions, [&](const Function& function) {
      return std::ranges::count(apis, function.api) == 0 && lists(built_api_names(), ' ', function.api);
    });
  return schema;
}

}  // namespace cudump
