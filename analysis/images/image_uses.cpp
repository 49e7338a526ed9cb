#include "analysis/images/image_report.h"

namespace cudump {
namespace {

class UseFinder {
 public:
  void add(const Call& call) {
    for (const Value& argument : call.arguments) visit(call, argument);
    visit(call, call.notes);
  }

  ImageUses take() { return std::move(uses_); }

 private:
  void visit(const Call& call, const Value& value) {
    if (value.kind == Kind::image) return add_image(call, value);
    if (value.kind == Kind::kernel) return add_kernel(call, value);
    for_each_child(value, [&](const Value& child) { visit(call, child); });
    for_each_field(value, [&](uint8_t, const Value& field) { visit(call, field); });
  }

  void add_image(const Call& call, const Value& value) {
    const std::string hash(value.at(2).body);
    const size_t place = hash.empty() ? uses_.images.size() : places_.emplace(hash, uses_.images.size()).first->second;
    if (place == uses_.images.size()) uses_.images.push_back({hash, value.at(1).bits, call.seq, call.function->name});
    ++uses_.images[place].calls;
    if (call.failed()) ++uses_.images[place].failed_calls;
  }

  void add_kernel(const Call& call, const Value& value) {
    const Effect* node = call.function->effect("adds_node");
    const Kernel* kernel = call.process->kernel_of(value);
    if (!kernel || kernel->name.empty() || call.failed() || !(node || call.function->effect("launches"))) return;
    const auto place = places_.find(kernel->image);
    KernelUse& use = (place == places_.end() ? uses_.without_image : uses_.images[place->second].kernels)[kernel->name];
    if (use.signature.empty()) use.signature = kernel->signature;
    ++(node ? use.graph_nodes : use.launches);
  }

  ImageUses uses_;
  std::unordered_map<std::string, size_t> places_;
};

}  // namespace

ImageUses find_image_uses(Run& run) {
  UseFinder finder;
  for (const auto source = run.read_plain(); const Call* call = source->next();) finder.add(*call);
  return finder.take();
}

}  // namespace cudump
