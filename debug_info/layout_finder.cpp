#include "debug_info/layout_finder.h"

#include <cctype>

#include "debug_info/parameter_types.h"
#include "debug_info/recorded_binary.h"
#include "debug_info/stored_layouts.h"
#include "modules/unpack.h"

namespace cudump {
namespace {

bool is_unexplained(const KernelParameter& parameter) {
  return parameter.kind == Kind::opaque || parameter.kind == Kind::word || parameter.kind == Kind::hex;
}

// Empty unless they are of this kernel's parameters, and explain one.
KernelLayouts fitted_to(const Kernel& kernel, KernelLayouts layouts) {
  if (layouts.size() != kernel.parameters.size() || count_values(layouts) > Layout::most_values) return {};
  for (size_t index = 0; index < layouts.size(); ++index) {
    LayoutPtr& layout = layouts[index];
    if (!layout) continue;
    if (layout->size != kernel.parameters[index].size) return {};
    if (layout->kind == Kind::opaque || !is_unexplained(kernel.parameters[index])) layout = nullptr;
  }
  return count_values(layouts) == 0 ? KernelLayouts() : layouts;
}

// On the host, the symbol of a static function has an L in front of the length of its name. On the device it has a
// prefix under -rdc.
std::vector<std::string> host_symbols_of(std::string kernel) {
  if (kernel.starts_with("__nv_static_")) kernel.erase(0, kernel.find("__Z") + 1);
  std::vector<std::string> symbols{kernel};
  for (size_t at = 2; kernel.starts_with("_Z") && at < kernel.size(); ++at)
    if (std::isdigit(static_cast<unsigned char>(kernel[at])) != 0)
      symbols.push_back(std::string(kernel).insert(at, "L"));
  return symbols;
}

std::string encoded(const KernelLayouts& layouts) {
  return encode([&](Encoder& out) { write_layouts(out, layouts); });
}

}  // namespace

// nvcc gives each kernel a stub on the host, with the kernel's name and parameters.
class LayoutFinder::Program {
 public:
  explicit Program(const CodeObject& object) : binary_(object) {}

  bool has_debug_info() const { return binary_.info != nullptr; }

  KernelLayouts find(const Kernel& kernel) {
    ElfFile& file = binary_.debug_file ? *binary_.debug_file : *binary_.file;
    // A name that is not mangled says nothing of types. Unless nvcc made it, it may be any function's.
    if (kernel.name == kernel.signature && !file.has_section(".nv_fatbin")) return {};
    std::optional<KernelLayouts> found;
    for (const std::string& symbol : host_symbols_of(kernel.name)) {
      for (const uint64_t address : file.addresses_of(symbol)) {
        const std::optional<Dwarf_Die> stub = binary_.info->function_at(address);
        KernelLayouts layouts = stub ? fitted_to(kernel, parameter_layouts(*stub)) : KernelLayouts();
        // Two source files may each have a static kernel of this name.
        if (found && encoded(*found) != encoded(layouts)) return {};
        found = std::move(layouts);
      }
    }
    return found.value_or(KernelLayouts());
  }

 private:
  RecordedBinary binary_;
};

class LayoutFinder::Module {
 public:
  explicit Module(FileBytes image) : image_(std::move(image)) {
    for (const modules::Entry& entry : modules::list_entries(image_.bytes).entries)
      if (entry.has_debug_info) cubins_.push_back({entry});
  }

  bool has_debug_info() const { return !cubins_.empty(); }

  KernelLayouts find(const Kernel& kernel) {
    for (Cubin& cubin : cubins_) {
      if (!cubin.is_opened) cubin.open();
      const std::optional<Dwarf_Die> function = cubin.info ? cubin.info->function_named(kernel.name) : std::nullopt;
      if (function) return fitted_to(kernel, parameter_layouts(*function));
    }
    return {};
  }

 private:
  struct Cubin {
    modules::Entry entry;
    bool is_opened = false;
    std::unique_ptr<ElfFile> file = nullptr;
    std::unique_ptr<DebugInfo> info = nullptr;

    void open() {
      is_opened = true;
      if (const auto unpacked = modules::unpack(entry)) file = ElfFile::of_bytes(std::string(unpacked->bytes));
      if (file) info = DebugInfo::of(*file);
    }
  };

  FileBytes image_;
  std::vector<Cubin> cubins_;
};

LayoutFinder::LayoutFinder(LoadImage load_image) : load_image_(std::move(load_image)) {}
LayoutFinder::~LayoutFinder() = default;

std::optional<KernelLayouts> LayoutFinder::find(const Kernel& kernel, const CodeObject* object) {
  if (std::ranges::none_of(kernel.parameters, is_unexplained)) return std::nullopt;
  std::optional<KernelLayouts> found;
  if (object) {
    std::unique_ptr<Program>& program = programs_[{object->path, object->build_id, object->stamp}];
    if (!program) program = std::make_unique<Program>(*object);
    if (program->has_debug_info()) found = program->find(kernel);
  }
  if (!kernel.image_has_debug_info || (found && !found->empty())) return found;
  std::unique_ptr<Module>& module = modules_[kernel.image];
  if (!module) module = std::make_unique<Module>(load_image_(kernel.image).value_or(FileBytes{}));
  return module->has_debug_info() ? module->find(kernel) : found;
}

}  // namespace cudump
