#include "dump/nvtx/nvtx.h"

#include "dump/attach/attach.h"
#include "dump/record/settings.h"

#if __has_include(<nvtx3/nvToolsExt.h>)

#include <dlfcn.h>

#include <set>

#include "base/text_file.h"
#include "dump/record/control.h"
#include "dump/record/slow_path.h"
#include "formatters/checked_read.h"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

namespace cudump {
namespace {

constexpr const char* tool_variable = "NVTX_INJECTION64_PATH";
constexpr size_t longest_text = 4096;

// The wrappers of annotations/nvtx/ranges.h.
struct Entries {
  void (*push)(const char*, const char*);
  void (*pop)(const char*);
  uint64_t (*start)(const char*, const char*);
  void (*end)(uint64_t);
  void (*mark)(const char*, const char*);
} entries;

template <class Entry>
void connect(Entry& entry, std::string_view name, std::type_identity_t<Entry> target) {
  for (const Wrapper* wrapper : wrappers()) {
    if (wrapper->name != name) continue;
    routes[wrapper->id].target = reinterpret_cast<void*>(target);
    apply_controls(*wrapper);
    entry = needs_wrapper(wrapper->name, wrapper) ? reinterpret_cast<Entry>(wrapper->entry()) : target;
  }
}

void connect_all() {
  static constinit std::atomic<uint64_t> spans = 0;
  connect(entries.push, "nvtxRangePush", [](const char*, const char*) {});
  connect(entries.pop, "nvtxRangePop", [](const char*) {});
  connect(entries.start, "nvtxRangeStart", [](const char*, const char*) { return ++spans; });
  connect(entries.end, "nvtxRangeEnd", [](uint64_t) {});
  connect(entries.mark, "nvtxMark", [](const char*, const char*) {});
}

std::string utf8_of(const wchar_t* wide) {
  size_t length = 0;
  while (length < longest_text && is_readable(wide + length, sizeof *wide) && wide[length] != 0) ++length;
  return to_utf8({reinterpret_cast<const char*>(wide), length * sizeof *wide}, "WCHAR_T", sizeof *wide);
}

// The handle of a domain or of a registered string is its text, kept for good.
const char* kept(const char* text) noexcept {
  const char* copy = nullptr;
  with_lock([&] {
    // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): with_lock catches it
    static auto& texts = *new std::set<std::string>;
    if (text) copy = texts.emplace(text, readable_string_length(text, longest_text)).first->c_str();
  });
  return copy;
}

template <class Use>
auto with_text(const char* text, const Use& use) noexcept {
  return use(text);
}

template <class Use>
auto with_text(const wchar_t* wide, const Use& use) noexcept {
  std::string text;
  guarded([&] { text = utf8_of(wide); });
  return use(text.c_str());
}

template <class Use>
auto with_text(const nvtxEventAttributes_t* event, const Use& use) noexcept {
  if (!is_readable(event, sizeof *event) || event->messageType == NVTX_MESSAGE_UNKNOWN) return use(nullptr);
  return event->messageType == NVTX_MESSAGE_TYPE_UNICODE ? with_text(event->message.unicode, use)
                                                         : use(event->message.ascii);
}

// These return what NVTX does without a tool, apart from handles and ids.
template <class Message>
int push_in(const char* domain, Message message) {
  with_text(message, [&](const char* text) { entries.push(text, domain); });
  return NVTX_NO_PUSH_POP_TRACKING;
}

int pop_in(const char* domain) {
  entries.pop(domain);
  return NVTX_NO_PUSH_POP_TRACKING;
}

template <class Message>
uint64_t start_in(const char* domain, Message message) {
  return with_text(message, [&](const char* text) { return entries.start(text, domain); });
}

void end_in(const char* /*domain*/, uint64_t id) { entries.end(id); }

template <class Message>
void mark_in(const char* domain, Message message) {
  with_text(message, [&](const char* text) { entries.mark(text, domain); });
}

template <class Message>
const char* register_in(const char* /*domain*/, Message message) {
  return with_text(message, kept);
}

class Table {
 public:
  Table(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module) {
    if (callbacks.GetModuleFunctionTable(module, &slots_, &size_) == 0) size_ = 0;
  }

  template <class Returned, class... Arguments>
  void set(unsigned slot, Returned (*function)(Arguments...)) const {
    if (slot < size_ && slots_[slot]) *slots_[slot] = reinterpret_cast<NvtxFunctionPointer>(function);
  }

  template <auto function>
  void set_without_domain(unsigned slot) const {
    [&]<class Returned, class... Rest>(Returned (*)(const char*, Rest...)) {
      set(slot, +[](Rest... rest) { return function(nullptr, rest...); });
    }(function);
  }

 private:
  NvtxFunctionTable slots_ = nullptr;
  unsigned size_ = 0;
};

void fill(const NvtxExportTableCallbacks& callbacks) {
  using Event = const nvtxEventAttributes_t*;
  using Narrow = const char*;
  using Wide = const wchar_t*;
  const Table core(callbacks, NVTX_CB_MODULE_CORE), domains(callbacks, NVTX_CB_MODULE_CORE2);
  core.set_without_domain<mark_in<Event>>(NVTX_CBID_CORE_MarkEx);
  core.set_without_domain<mark_in<Narrow>>(NVTX_CBID_CORE_MarkA);
  core.set_without_domain<mark_in<Wide>>(NVTX_CBID_CORE_MarkW);
  core.set_without_domain<start_in<Event>>(NVTX_CBID_CORE_RangeStartEx);
  core.set_without_domain<start_in<Narrow>>(NVTX_CBID_CORE_RangeStartA);
  core.set_without_domain<start_in<Wide>>(NVTX_CBID_CORE_RangeStartW);
  core.set_without_domain<end_in>(NVTX_CBID_CORE_RangeEnd);
  core.set_without_domain<push_in<Event>>(NVTX_CBID_CORE_RangePushEx);
  core.set_without_domain<push_in<Narrow>>(NVTX_CBID_CORE_RangePushA);
  core.set_without_domain<push_in<Wide>>(NVTX_CBID_CORE_RangePushW);
  core.set_without_domain<pop_in>(NVTX_CBID_CORE_RangePop);
  domains.set(NVTX_CBID_CORE2_DomainMarkEx, mark_in<Event>);
  domains.set(NVTX_CBID_CORE2_DomainRangeStartEx, start_in<Event>);
  domains.set(NVTX_CBID_CORE2_DomainRangeEnd, end_in);
  domains.set(NVTX_CBID_CORE2_DomainRangePushEx, push_in<Event>);
  domains.set(NVTX_CBID_CORE2_DomainRangePop, pop_in);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringA, register_in<Narrow>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringW, register_in<Wide>);
  domains.set_without_domain<register_in<Narrow>>(NVTX_CBID_CORE2_DomainCreateA);
  domains.set_without_domain<register_in<Wide>>(NVTX_CBID_CORE2_DomainCreateW);
}

}  // namespace

// Each copy of NVTX in the process calls this once.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table) {
  const auto* callbacks = static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
  if (!settings().nvtx || !callbacks) return 0;
  with_lock([] {
    if (!entries.mark) connect_all();
  });
  fill(*callbacks);
  return 1;
}

void offer_to_nvtx() {
  Dl_info self{};
  if (!settings().nvtx || dladdr(&entries, &self) == 0) return;
  const char* tool = std::getenv(tool_variable);
  std::error_code ignored;
  if (!tool || *tool == '\0')
    setenv(tool_variable, std::filesystem::absolute(self.dli_fname, ignored).c_str(), 1);
  else if (!std::filesystem::equivalent(tool, self.dli_fname, ignored))
    with_lock(
        [] { warn_when_recording(fmt::format("NVTX ranges are not recorded: {} names another tool", tool_variable)); });
}

}  // namespace cudump

#else

#include "dump/record/slow_path.h"

void cudump::offer_to_nvtx() {
  if (settings().nvtx)
    with_lock([] { warn_when_recording("NVTX ranges are not recorded: cudump was built without NVTX's header"); });
}

#endif
