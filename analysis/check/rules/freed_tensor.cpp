#include "analysis/check/rule.h"
#include "analysis/tensors/kernel_pointers.h"

namespace cudump::check {
namespace {

// A graph keeps addresses, and no tensor alive. The tensors that are born during a capture come from a pool of the
// graph's own, and it is meant to go on using their blocks.
class FreedTensor final : public Rule {
 public:
  using Rule::Rule;

  void meet(const Operation& operation, const Occasion& occasion) override {
    const bool may_matter = occasion.runs ? !freed_.empty() : tensors().is_followed() && occasion.call.succeeded();
    if (!may_matter) return;
    for (const model::Pointer& pointer : operation.pointers) meet_pointer(pointer, operation, occasion);
    if (operation.touches_range() && occasion.target.allocation)
      meet_pointer({.address = operation.range.begin(), .typed = true}, operation, occasion);
  }

  void freed(const model::Tensor& tensor, uint64_t /*ticks*/) override {
    if (in_graphs_.erase(tensor.number) != 0) freed_[tensor.number] = tensor;
  }

 private:
  void meet_pointer(const model::Pointer& pointer, const Operation& operation, const Occasion& occasion) {
    const model::Tensor* const tensor = tensors().at(pointer.address);
    if (!occasion.runs) {
      if (!tensor || !tensor->is_alive) return;
      in_graphs_.insert(tensor->number);
      captured_[{operation.seq, pointer.address}] = tensor->number;
    } else if (occasion.asked) {
      // A program that fills a freed block for its graph manages that memory itself.
      if (tensor && !tensor->is_alive && freed_.contains(tensor->number) &&
          pointers_.is_used(operation.kernel, pointer))
        freed_.erase(tensor->number);
    } else if (const auto captured = captured_.find({operation.seq, pointer.address}); captured != captured_.end()) {
      if (const auto freed = freed_.find(captured->second); freed != freed_.end())
        judge(freed->second, pointer, operation, occasion);
    }
  }

  void judge(const model::Tensor& freed, const model::Pointer& pointer, const Operation& operation,
             const Occasion& occasion) {
    const Allocation* const allocation = memory().target_of(pointer.address).allocation;
    if (!allocation || allocation->ended() || allocation->serves_captures) return;
    const std::string user = operation.verb == Verb::launches ? short_kernel_text(operation.kernel) : "a copy";
    Finding found = finding(occasion.call.seq, fmt::format("{} in this graph uses a tensor that was freed", user));
    found.certain = pointers_.is_used(operation.kernel, pointer);
    found.tensors = {{"the tensor was made", freed.size, freed.born_stack}, {"it was freed", 0, freed.freed_stack}};
    if (const model::Tensor* const heir = tensors().alive_at(pointer.address))
      found.tensors.push_back({"its block now holds one that was made", heir->size, heir->born_stack});
    found.advice = "Keep the tensor for as long as the graph, and copy new values into it.";
    add_finding(occasion.call, std::move(found), {{"put into the graph here", operation.seq}});
  }

  model::KernelPointers pointers_{setting_.run};
  // Tensors go by their numbers.
  std::unordered_set<uint64_t> in_graphs_;
  std::unordered_map<uint64_t, model::Tensor> freed_;
  std::map<std::pair<uint64_t, uint64_t>, uint64_t> captured_;  // by seq and address
};

}  // namespace

const RuleKind freed_tensor{"freed-tensor",    "A graph uses a tensor that was freed after it was captured",
                            Needs::all_so_far, make<FreedTensor>,
                            Asked::always,     false,
                            has_tensors};

}  // namespace cudump::check
