// cudump's side of include/cudump/plugin.h.
#include <dlfcn.h>

#include <deque>

#define CUDUMP_PLUGIN_C_ONLY
#include "base/text.h"
#include "cudump/plugin.h"
#include "formatters/render/value_text.h"
#include "formatters/user/rules.h"

struct cudump_registry {
  cudump::Schemas schemas;
  cudump::Rules& rules;
  std::string file;
  cudump::Result<> status;
};

struct cudump_call {
  const cudump::Call& call;
  std::deque<std::string> lent;  // what the plug-in's views point into
  std::optional<std::string> shown;
  cudump::Result<> status;
};

namespace cudump {
namespace {

static_assert(CUDUMP_STRUCTURE == static_cast<int>(Kind::structure) && CUDUMP_IMAGE == static_cast<int>(Kind::image));
static_assert(CUDUMP_FAILED == static_cast<int>(Call::Outcome::failed));

cudump_text to_c(std::string_view text) { return {text.data(), text.size()}; }
cudump_value to_c(const Value& value) {
  return {static_cast<uint32_t>(value.kind), value.type, value.bits, to_c(value.body)};
}
Value from_c(const cudump_value& value) {
  return {
      static_cast<Kind>(value.kind), static_cast<TypeId>(value.type), value.bits, {value.body.data, value.body.size}};
}
std::string_view lend(cudump_call* call, std::string text) { return call->lent.emplace_back(std::move(text)); }

void add(cudump_registry* registry, const char* key, cudump_formatter formatter, void* state, const char* file,
         uint32_t line) noexcept {
  const auto style = [formatter, state](Encoder& out, const Call& call, const Value& value) {
    cudump_call context{call};
    formatter(state, &context, to_c(value));
    if (context.status && context.shown) out.text(*context.shown);
    return context.status;
  };
  if (!registry->status) return;
  const std::string origin = file ? fmt::format("{}: {}:{}", registry->file, printable(file), line) : registry->file;
  registry->status = key && formatter ? registry->rules.add(origin, key, style, registry->schemas)
                                      : fail("{}: the key or the formatter is NULL", origin);
}

cudump_value arguments(cudump_call* context) noexcept {
  const Call& call = context->call;
  return to_c(decode(lend(context, encode([&](Encoder& out) {
                            const auto map = out.open(Kind::map);
                            for (size_t index = 0; index < call.arguments.size(); ++index)
                              write_value(out.key(call.argument_name(index)), call.arguments[index]);
                            out.close(map);
                          }))));
}

int take_child(cudump_call* context, cudump_value* container, cudump_text* name, cudump_value* child) noexcept {
  Value rest = from_c(*container).items();
  if (rest.body.empty() || (rest.kind != Kind::structure && !has_values(rest.kind))) return 0;
  const ValueText text(*context->call.process);
  *name = {};
  if (rest.kind == Kind::structure) {
    *name = to_c(lend(context, text.field_name(rest, static_cast<uint8_t>(rest.body[0]))));
    rest.body.remove_prefix(1);
  }
  if (rest.kind == Kind::map) *name = to_c(lend(context, text(take_value(rest.body))));
  *child = to_c(take_value(rest.body));
  *container = to_c(rest);
  return 1;
}

constexpr cudump_host host = {
    .size = sizeof(cudump_host),
    .add = add,
    .refuse =
        [](cudump_registry* registry, const char* reason) noexcept {
          if (registry->status) registry->status = fail("{}: {}", registry->file, printable(reason));
        },
    .function = [](cudump_call* context) noexcept { return to_c(context->call.function->name); },
    .outcome = [](cudump_call* context) noexcept { return static_cast<uint32_t>(context->call.outcome); },
    .result = [](cudump_call* context) noexcept { return to_c(context->call.result); },
    .arguments = arguments,
    .take_child = take_child,
    .text =
        [](cudump_call* context, cudump_value value) noexcept {
          return to_c(lend(context, ValueText(*context->call.process)(from_c(value))));
        },
    .kernel_name =
        [](cudump_call* context, cudump_value value) noexcept {
          const Kernel* kernel = context->call.process->kernel_of(from_c(value));
          return kernel ? to_c(kernel->signature) : cudump_text{};
        },
    .show = [](cudump_call* context, cudump_text text) noexcept { context->shown.emplace(text.data, text.size); },
    .report = [](cudump_call* context, const char* error) noexcept { context->status = fail("{}", printable(error)); },
};

}  // namespace

Result<> load_plugin(const std::filesystem::path& path, Schemas schemas, Rules& rules) {
  const std::string file = printable(path.native());
  // Without a slash, dlopen would search the library path.
  void* const library = dlopen(("." / path).c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const entry = library ? dlsym(library, "cudump_plugin_entry") : nullptr;
  if (!entry) return fail("cannot load {} as a plug-in: {}", file, printable(dlerror()));
  const cudump_plugin* plugin = reinterpret_cast<decltype(&cudump_plugin_entry)>(entry)();
  if (!plugin || plugin->size < sizeof(cudump_plugin) || plugin->version != CUDUMP_PLUGIN_VERSION || !plugin->start)
    return fail("{} was not built for version {} of cudump/plugin.h", file, CUDUMP_PLUGIN_VERSION);
  cudump_registry registry{schemas, rules, file};
  plugin->start(&host, &registry);
  return registry.status;
}

}  // namespace cudump
