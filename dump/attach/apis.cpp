#include "dump/attach/apis.h"

#include <cstdlib>

#include "dump/libraries/optional_api.h"
#include "trace/format/optional_apis.h"

namespace cudump {
namespace {

// Never destroyed: calls come from destructors at exit.
struct Selection {
  std::vector<TracedApi> apis;
  OptionalWrappers optional;
  std::vector<const Wrapper*> wrappers;
};

// Null if only the core is traced. The settings tell the user of a wrong name.
const Selection* selection() {
  static const Selection* const made = []() -> Selection* {
    const char* list = std::getenv("CUDUMP_API");
    const ApiNames names = list ? parse_apis(list).value_or(ApiNames()) : ApiNames();
    if (names.empty()) return nullptr;
    auto* chosen = new Selection;
    chosen->apis.assign(core_apis().begin(), core_apis().end());
    describe_optional_apis(chosen->apis);
    std::erase_if(chosen->apis,
                  [&](const TracedApi& api) { return api.optional && std::ranges::count(names, api.name) == 0; });
    describe_optional_functions(chosen->optional);
    chosen->wrappers.assign(core_wrappers().begin(), core_wrappers().end());
    chosen->wrappers.reserve(chosen->wrappers.size() + chosen->optional.size());
    for (const OptionalWrapper& each : chosen->optional) chosen->wrappers.push_back(&each.wrapper);
    return chosen;
  }();
  return made;
}

}  // namespace

std::span<const Wrapper* const> wrappers() { return selection() ? selection()->wrappers : core_wrappers(); }

std::span<const TracedApi> traced_apis() { return selection() ? selection()->apis : core_apis(); }

bool is_selected(std::string_view api) noexcept {
  return std::ranges::any_of(traced_apis(), [&](const TracedApi& each) { return each.name == api; });
}

std::string_view recorded_schema_text() { return selection() ? full_schema_text() : built_in_schema_text(); }

void* entry_of(const Wrapper& wrapper) {
  return wrapper.entry ? wrapper.entry() : selection()->optional[wrapper.id - core_wrappers().size()].entry;
}

void add_wrapper(OptionalWrappers& list, const char* name, const char* family, void* entry,
                 decltype(Wrapper::forward) forward, std::span<const ArgumentFormatter> formatters,
                 CallFormatter::Code code, size_t status_offset, Hook before, Hook after) {
  const auto id = static_cast<FunctionId>(core_wrappers().size() + list.size());
  OptionalWrapper& added = list.emplace_back();
  added = {{id, &added.formatter, forward, before, after, status_offset, name, family}, {formatters, code}, entry};
}

}  // namespace cudump
