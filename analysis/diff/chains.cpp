#include "analysis/diff/chains.h"

#include "trace/format/blobs.h"

namespace cudump::diff {

uint32_t ChainMaker::add_form(SideProcess& process, std::span<const uint32_t> members) const {
  uint64_t shape = 0;
  std::vector<Reference> references;
  for (const uint32_t member : members) {
    shape = mix(shape, process.forms[member].shape);
    std::ranges::copy(process.references_in(member), std::back_inserter(references));
  }
  process.references.insert(process.references.end(), references.begin(), references.end());
  const auto form = static_cast<uint32_t>(process.forms.size());
  process.forms.push_back({shape, 0, static_cast<uint32_t>(process.references.size()), subject_, chain_result});
  process.chains[form].assign(members.begin(), members.end());
  return form;
}

Item ChainMaker::take(SideProcess& process) {
  const std::span<const uint32_t> members(members_.data(), std::exchange(count_, 0));
  const auto seq = static_cast<uint32_t>(first_seq_);
  if (members.size() == 1) return Item{members.front(), seq};
  const std::string_view bytes(reinterpret_cast<const char*>(members.data()), members.size_bytes());
  const uint64_t key = hash_of(bytes, reinterpret_cast<uintptr_t>(&process));
  return Item{forms_.get(key, [&] { return add_form(process, members); }), seq};
}

void find_unequal_chains(const Match& match, ChainsToUndo& found) {
  const auto choose = [&](const SideProcess& process, ItemIndex item) {
    if (item == no_item || !process.form_of(item).is_chain()) return;
    std::vector<bool>& chosen = found[&process];
    chosen.resize(process.items.size());
    chosen[item] = true;
  };
  for (const Pair& pair : match.threads)
    match.walk(pair, [&](ItemIndex in_a, ItemIndex in_b) {
      if (match.is_equal(in_a, in_b)) return;
      choose(match.a.process, in_a);
      choose(match.b.process, in_b);
    });
}

void undo_chains(SideProcess& process, const std::vector<bool>* chosen) {
  std::vector<Item> items;
  std::vector<ItemIndex> starts;  // of each old item among the new ones, and then their end
  starts.reserve(process.items.size() + 1);
  for (ItemIndex old = 0; old < process.items.size(); ++old) {
    starts.push_back(static_cast<ItemIndex>(items.size()));
    const Item item = process.items[old];
    if (!process.form_of(old).is_chain() || (chosen && !(*chosen)[old])) {
      items.push_back(item);
      continue;
    }
    const std::vector<uint32_t>& members = process.chains.at(item.form);
    for (uint32_t place = 0; place < members.size(); ++place) items.push_back({members[place], item.seq + place});
  }
  starts.push_back(static_cast<ItemIndex>(items.size()));

  process.items = std::move(items);
  for (std::vector<ItemIndex>& thread : process.threads)
    for (const ItemIndex old : std::exchange(thread, {}))
      for (ItemIndex item = starts[old]; item < starts[old + 1]; ++item) thread.push_back(item);
  for (SideObject& object : process.objects)
    if (object.creator != no_item) object.creator = starts[object.creator];
  for (Checksum& checksum : process.checksums) checksum.item = starts[checksum.item];
}

}  // namespace cudump::diff
