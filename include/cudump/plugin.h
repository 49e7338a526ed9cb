/* Formatter plug-ins for cudump: a stable C ABI, and for C++17 a thin layer over it that formats with fmt.
 *
 *   CUDUMP_PLUGIN(plugin) {
 *     plugin.format("cuMemAlloc:bytesize", [](const cudump::plugin::Call&, cudump::plugin::Value size) {
 *       return fmt::format("{} floats", size.bits() / 4);
 *     });
 *   }
 *
 * Within a version, tables grow only at their end and kinds are only added. Check `size` before using a later member.
 */
#ifndef CUDUMP_PLUGIN_H
#define CUDUMP_PLUGIN_H

/* NOLINTBEGIN: this part is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CUDUMP_PLUGIN_VERSION 1

/* The kinds of the trace format. */
enum cudump_kind {
  CUDUMP_NULL,
  CUDUMP_BOOLEAN,
  CUDUMP_UNSIGNED,
  CUDUMP_SIGNED,
  CUDUMP_HEX,
  CUDUMP_FLOAT32,
  CUDUMP_FLOAT64,
  CUDUMP_HOST_POINTER,
  CUDUMP_DEVICE_POINTER,
  CUDUMP_UNREAD,
  CUDUMP_WORD,
  CUDUMP_ENUMERATION,
  CUDUMP_FLAGS,
  CUDUMP_HANDLE,
  CUDUMP_STRUCTURE,
  CUDUMP_STRING,
  CUDUMP_TEXT,
  CUDUMP_BYTES,
  CUDUMP_OPAQUE,
  CUDUMP_UUID,
  CUDUMP_LUID,
  CUDUMP_LIST,
  CUDUMP_MAP,
  CUDUMP_IN_OUT,
  CUDUMP_VARYING,
  CUDUMP_KERNEL,
  CUDUMP_PARAMETERS,
  CUDUMP_IMAGE
};

enum cudump_outcome { CUDUMP_UNFINISHED, CUDUMP_SUCCEEDED, CUDUMP_FAILED };

/* Not terminated by NUL. Like every value, it lasts until the formatter returns. */
typedef struct cudump_text {
  const char* data;
  size_t size;
} cudump_text;

typedef struct cudump_value {
  uint32_t kind;
  uint32_t type;    /* for cudump's use */
  uint64_t bits;    /* of a number, a pointer or a handle */
  cudump_text body; /* of a string or of bytes; a container's is for cudump's use */
} cudump_value;

typedef struct cudump_call cudump_call;
typedef struct cudump_registry cudump_registry;

/* Calls `show` or `report`, or neither to leave the value alone. Never runs on two threads at once. */
typedef void (*cudump_formatter)(void* state, cudump_call* call, cudump_value value);

typedef struct cudump_host {
  uint32_t size;
  /* While starting. `key` is FUNCTION:ARGUMENT[.field]. `file` and `line` are for errors. */
  void (*add)(cudump_registry*, const char* key, cudump_formatter, void* state, const char* file, uint32_t line);
  void (*refuse)(cudump_registry*, const char* reason);
  /* In a formatter. */
  cudump_text (*function)(cudump_call*);
  uint32_t (*outcome)(cudump_call*);
  cudump_value (*result)(cudump_call*);
  /* A map from the arguments' names to their values, in order. */
  cudump_value (*arguments)(cudump_call*);
  /* Takes the first child off `rest`, a copy of a container. Returns 0 if none is left. List items have no name. */
  int (*take_child)(cudump_call*, cudump_value* rest, cudump_text* name, cudump_value* child);
  /* As cudump would print it. */
  cudump_text (*text)(cudump_call*, cudump_value);
  /* The demangled name, for a kernel or its parameters. */
  cudump_text (*kernel_name)(cudump_call*, cudump_value);
  void (*show)(cudump_call*, cudump_text text);
  void (*report)(cudump_call*, const char* error);
} cudump_host;

typedef struct cudump_plugin {
  uint32_t size;
  uint32_t version;
  /* `host` lasts as long as the process. */
  void (*start)(const cudump_host* host, cudump_registry*);
} cudump_plugin;

/* The one symbol that a plug-in exports. */
__attribute__((visibility("default"))) const cudump_plugin* cudump_plugin_entry(void);

/* For an allocator in the traced program, which cuts tensors out of the driver's allocations. Tell of each before its
 * first use, and of its end before its bytes are handed out again. Both functions are null unless the program is
 * traced, so test them first; that needs position-independent code. Any thread may call them.
 *
 *   if (cudump_tensor_born) cudump_tensor_born(block, size, device);
 */
__attribute__((weak, visibility("default"))) void cudump_tensor_born(const void* address, size_t size, int device);
__attribute__((weak, visibility("default"))) void cudump_tensor_freed(const void* address);

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#if defined(__cplusplus) && !defined(CUDUMP_PLUGIN_C_ONLY)

#include <fmt/format.h>

#include <cstring>
#include <deque>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace cudump::plugin {

// A read-only view, which lasts until the formatter returns.
class Value {
 public:
  Value(const cudump_host* host, cudump_call* call, cudump_value raw, cudump_text name = {})
      : host_(host), call_(call), raw_(raw), name_(name) {}

  uint32_t kind() const { return raw_.kind; }
  // Of an argument, a field or a map's entry that was reached from its parent.
  std::string_view name() const { return view(name_); }
  uint64_t bits() const { return raw_.bits; }
  int64_t as_signed() const { return static_cast<int64_t>(raw_.bits); }
  double as_double() const {
    if (kind() == CUDUMP_FLOAT32) return bits_as<float>();
    if (kind() == CUDUMP_FLOAT64) return bits_as<double>();
    return kind() == CUDUMP_SIGNED ? static_cast<double>(as_signed()) : static_cast<double>(bits());
  }
  std::string_view bytes() const { return view(raw_.body); }
  std::string_view text() const { return view(host_->text(call_, raw_)); }
  std::string_view kernel_name() const { return view(host_->kernel_name(call_, raw_)); }

  std::vector<Value> children() const {
    std::vector<Value> all;
    cudump_value rest = raw_, child{};
    for (cudump_text name{}; host_->take_child(call_, &rest, &name, &child) != 0;)
      all.emplace_back(host_, call_, child, name);
    return all;
  }
  std::optional<Value> find(std::string_view name) const {
    for (const Value& child : children())
      if (child.name() == name) return child;
    return std::nullopt;
  }
  // These throw if there is no such child.
  Value operator[](size_t index) const { return children().at(index); }
  Value operator[](std::string_view name) const {
    if (const auto child = find(name)) return *child;
    throw std::out_of_range("there is no value named " + std::string(name));
  }

 protected:
  static std::string_view view(cudump_text text) { return {text.data, text.size}; }

  const cudump_host* host_;
  cudump_call* call_;

 private:
  template <class Number>
  Number bits_as() const {
    Number number;
    std::memcpy(&number, &raw_.bits, sizeof number);
    return number;
  }

  cudump_value raw_;
  cudump_text name_;
};

// Its children are the arguments.
class Call : public Value {
 public:
  Call(const cudump_host* host, cudump_call* call) : Value(host, call, host->arguments(call)) {}

  std::string_view function() const { return view(host_->function(call_)); }
  uint32_t outcome() const { return host_->outcome(call_); }
  Value result() const { return {host_, call_, host_->result(call_)}; }
};

class Registry {
 public:
  // Gives the text to show, or nothing to leave the value alone.
  using Formatter = std::function<std::optional<std::string>(const Call&, Value)>;

  void format(const char* key, Formatter formatter, const char* file = __builtin_FILE(),
              uint32_t line = __builtin_LINE()) {
    // Never freed: programs call the driver from their destructors.
    // Never destroyed, since calls come from destructors at exit, and reachable, so that no leak checker reports it.
    static auto* const entries = new std::deque<Entry>;
    host_->add(registry_, key, run, &entries->emplace_back(Entry{host_, std::move(formatter)}), file, line);
  }

  template <void (*define)(Registry&)>
  static void start(const cudump_host* host, cudump_registry* raw) noexcept {
    Registry registry(host, raw);
    contain([&] { define(registry); }, [&](const char* error) { host->refuse(raw, error); });
  }

 private:
  struct Entry {
    const cudump_host* host;
    Formatter formatter;
  };

  Registry(const cudump_host* host, cudump_registry* registry) : host_(host), registry_(registry) {}

  template <class Work, class Report>
  static void contain(const Work& work, const Report& report) noexcept {
    try {
      work();
    } catch (const std::exception& error) {
      report(error.what());
    } catch (...) {
      report("an unknown exception");
    }
  }

  static void run(void* state, cudump_call* call, cudump_value value) noexcept {
    const Entry& entry = *static_cast<Entry*>(state);
    const auto work = [&] {
      if (const auto text = entry.formatter(Call(entry.host, call), Value(entry.host, call, value)))
        entry.host->show(call, {text->data(), text->size()});
    };
    contain(work, [&](const char* error) { entry.host->report(call, error); });
  }

  const cudump_host* host_;
  cudump_registry* registry_;
};

}  // namespace cudump::plugin

template <>
struct fmt::formatter<cudump::plugin::Value> : fmt::formatter<std::string_view> {
  auto format(const cudump::plugin::Value& value, fmt::format_context& context) const {
    return fmt::formatter<std::string_view>::format(value.text(), context);
  }
};

// Begins the function that adds a plug-in's formatters to `registry`.
#define CUDUMP_PLUGIN(registry)                                                              \
  static void cudump_plugin_define(cudump::plugin::Registry&);                               \
  const cudump_plugin* cudump_plugin_entry() {                                               \
    static const cudump_plugin table{sizeof table, CUDUMP_PLUGIN_VERSION,                    \
                                     cudump::plugin::Registry::start<cudump_plugin_define>}; \
    return &table;                                                                           \
  }                                                                                          \
  static void cudump_plugin_define(cudump::plugin::Registry& registry) /* NOLINT(bugprone-macro-parentheses) */

#endif
#endif
