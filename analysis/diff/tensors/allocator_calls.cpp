#include "analysis/diff/tensors/allocator_calls.h"

namespace cudump::diff {
namespace {

// What each form is, as it may stand for millions of calls.
class AllocatorForms {
 public:
  AllocatorForms(const SideProcess& process, const model::CachedMemory& cached, const Subjects& subjects)
      : process_(process),
        traits_(subjects.traits()),
        is_allocators_(process.objects.size()),
        is_awaited_(process.objects.size()) {
    for (ObjectId object = 1; object < is_allocators_.size(); ++object) is_allocators_[object] = cached.has(object);
    for (uint32_t form = 0; form < process.forms.size(); ++form) note(form);
  }

  bool has(uint32_t form) const {
    const Traits& traits = traits_of(form);
    const auto is_unawaited = [&](Reference one) { return is_event(one) && !is_awaited_[one.object]; };
    if (traits.records) return process_.forms[form].result == 0 && names(form, is_unawaited);
    return manages_memory(form) && names(form, [&](Reference one) { return is_allocators_[one.object]; });
  }

 private:
  const Traits& traits_of(uint32_t form) const { return traits_[process_.forms[form].subject]; }
  bool is_event(Reference reference) const { return process_.objects[reference.object].noun == event_noun_; }

  bool manages_memory(uint32_t form) const {
    const Role role = traits_of(form).role;
    return (role == Role::memory || role == Role::other) && process_.forms[form].result == 0;
  }

  template <class Test>
  bool names(uint32_t form, const Test& is_such) const {
    return std::ranges::any_of(process_.references_in(form),
                               [&](Reference one) { return !one.opaque && is_such(one); });
  }

  void note(uint32_t form) {
    // What is mapped into an allocator's range is that allocator's too.
    const bool maps = traits_of(form).role == Role::memory && has(form);
    for (const Reference reference : process_.references_in(form)) {
      if (!traits_of(form).records) is_awaited_[reference.object] = true;
      if (maps && process_.objects[reference.object].noun == backing_noun_) is_allocators_[reference.object] = true;
    }
  }

  const SideProcess& process_;
  std::vector<Traits> traits_;  // by subject
  std::vector<bool> is_allocators_, is_awaited_;
  uint64_t event_noun_ = hash_of("event"), backing_noun_ = hash_of("physical_memory");
};

}  // namespace

size_t remove_allocator_calls(SideProcess& process, const model::CachedMemory& cached, const Subjects& subjects) {
  const AllocatorForms forms(process, cached, subjects);
  std::vector<bool> is_removed(process.forms.size());
  for (uint32_t form = 0; form < is_removed.size(); ++form) is_removed[form] = forms.has(form);

  std::vector<ItemIndex> places(process.items.size(), no_item);
  ItemIndex kept = 0;
  for (ItemIndex item = 0; item < places.size(); ++item) {
    if (is_removed[process.items[item].form]) continue;
    places[item] = kept;
    process.items[kept] = process.items[item];
    ++kept;
  }
  process.items.resize(kept);
  for (std::vector<ItemIndex>& thread : process.threads) {
    for (ItemIndex& item : thread) item = places[item];
    std::erase(thread, no_item);
  }
  std::erase_if(process.threads, [](const std::vector<ItemIndex>& thread) { return thread.empty(); });
  for (SideObject& object : process.objects)
    if (object.creator != no_item) object.creator = places[object.creator];
  for (Checksum& checksum : process.checksums) checksum.item = places[checksum.item];
  return places.size() - kept;
}

}  // namespace cudump::diff
