#include "analysis/diff/changes.h"

#include <cstring>

#include "analysis/diff/readings.h"

namespace cudump::diff {
namespace {

constexpr uint64_t word_size = sizeof(uint32_t);

// A leaf on one side.
struct Entry {
  const Leaf* leaf = nullptr;
  const char* path = nullptr;
  const char* text = "(none)";
  size_t argument = 0;
  size_t reference = 0;  // if it names an object and is not opaque
};
using Entries = std::array<Entry, 2>;

class ChangeFinder {
 public:
  ChangeFinder(const Comparison& comparison, const Step& step)
      : match_(*step.match),
        step_(step),
        subject_a_(comparison.subjects[step.form().subject]),
        subject_b_(comparison.subjects[step.form_b().subject]) {
    for (const ShortNumber& number : changed_numbers(step)) {
      short_words_.insert(number.position);
      if (number.is_double()) short_words_.insert(number.position + word_size);
    }
  }

  void add_side(int side, const CallDetails& call) {
    const char* path = call.texts.data();
    size_t references = 0;
    for (size_t index = 0; index < call.leaves.size(); ++index) {
      const Leaf& leaf = call.leaves[index];
      const char* text = path + std::strlen(path) + 1;
      const auto [entry, is_new] = by_position_.try_emplace(position_of(leaf, path), entries_.size());
      if (is_new) entries_.emplace_back();
      const size_t argument = call.arguments[index] == UINT32_MAX ? result_argument : call.arguments[index];
      entries_[entry->second][side] = {&leaf, path, text, argument, references};
      references += leaf.object != 0 && !leaf.opaque;
      path = text + std::strlen(text) + 1;
    }
  }

  std::vector<LeafChange> changes(uint64_t subject, bool with_opaque) const {
    std::vector<LeafChange> found;
    if (!is_same_function())
      found.push_back({{"function", subject_a_.name, subject_b_.name}, {no_argument, no_argument}, subject});
    for (const Entries& entries : entries_) {
      const auto& [one, other] = entries;
      if (!is_compared(one, other)) continue;
      if (one.leaf && other.leaf && takes_other_tensor(*one.leaf)) {
        found.push_back({{one.path, one.text, other.text},
                         {one.argument, other.argument},
                         subject + one.leaf->position,
                         one.leaf->in_parameters,
                         tensor_noun});
        continue;
      }
      if (is_equal(one, other)) continue;
      const Entry& either = one.leaf ? one : other;
      const bool opaque = either.leaf->opaque && (!other.leaf || other.leaf->opaque);
      const bool is_short = opaque && short_words_.contains(either.leaf->position);
      if (opaque && !with_opaque && !is_short) continue;
      found.push_back({{either.path, one.text, other.text, opaque, reading_of(entries, is_short)},
                       {one.leaf ? one.argument : other.argument, other.leaf ? other.argument : one.argument},
                       subject + either.leaf->position,
                       either.leaf->in_parameters,
                       noun_of(entries),
                       either.reference});
    }
    return found;
  }

 private:
  static constexpr size_t no_argument = result_argument - 1;

  bool takes_other_tensor(const Leaf& leaf) const {
    return std::ranges::count(changed_tensors(step_), static_cast<uint32_t>(leaf.position)) != 0;
  }

  bool is_same_function() const { return subject_a_.function == subject_b_.function; }

  // Two functions that launch have the same values under the same last names, such as gridDimX and config.gridDimX.
  uint64_t position_of(const Leaf& leaf, std::string_view path) const {
    if (is_same_function()) return leaf.position;
    return hash_of(leaf.in_parameters ? path : path.substr(path.rfind('.') + 1));
  }

  bool is_compared(const Entry& one, const Entry& other) const {
    if (!is_same_function() && !(one.leaf && other.leaf)) return false;
    // The parameters of two kernels have nothing to do with each other.
    return subject_a_.kernel == subject_b_.kernel || !(one.leaf ? one : other).leaf->in_parameters;
  }

  uint64_t meaning_of(const MatchSide& side, ItemIndex item, const Entry& entry) const {
    const ObjectId object = entry.leaf->object;
    // The run may have grown since it was loaded.
    if (object == 0 || object >= side.object_partner.size()) return entry.leaf->value;
    if (entry.leaf->opaque) return mix(match_.identity(side, object), entry.leaf->value);
    uint64_t meaning = 0;
    size_t index = 0;
    side.process.for_each_reference(item, [&](Reference reference) {
      if (reference.opaque) return;
      if (index == entry.reference && !reference.is_made)
        meaning = match_.meaning(side, side.process.form_of(item), reference);
      ++index;
    });
    return mix(meaning, entry.leaf->value & ~block_offset_mask);
  }

  bool is_equal(const Entry& one, const Entry& other) const {
    return one.leaf && other.leaf && meaning_of(match_.a, step_.a, one) == meaning_of(match_.b, step_.b, other);
  }

  std::string_view noun_of(const Entries& entries) const {
    for (const int side : {0, 1}) {
      const Leaf* leaf = entries[side].leaf;
      const SideProcess& process = (side == 0 ? match_.a : match_.b).process;
      if (leaf && leaf->object != 0 && leaf->object < process.objects.size()) return process.names.noun(leaf->object);
    }
    return {};
  }

  // Nothing unless both sides have plain opaque bytes there.
  static std::optional<WordPair> word_of(const Entries& entries) {
    for (const Entry& entry : entries)
      if (!entry.leaf || !entry.leaf->opaque || !std::string_view(entry.text).starts_with("0x")) return std::nullopt;
    return WordPair{static_cast<uint32_t>(entries[0].leaf->value), static_cast<uint32_t>(entries[1].leaf->value)};
  }

  std::optional<Reading> double_at(uint64_t position, bool is_short) const {
    const auto lower = by_position_.find(position), upper = by_position_.find(position + word_size);
    if (lower == by_position_.end() || upper == by_position_.end()) return std::nullopt;
    const auto low = word_of(entries_[lower->second]), high = word_of(entries_[upper->second]);
    const std::optional<NumberPair> numbers = low && high ? read_double(*low, *high) : std::nullopt;
    if (!numbers) return std::nullopt;
    const auto& [before, after] = numbers->texts;
    return Reading{entries_[lower->second][0].path, before, after, is_short, position, position + 2 * word_size};
  }

  std::optional<Reading> reading_of(const Entries& entries, bool is_short) const {
    const std::optional<WordPair> word = word_of(entries);
    // The registers of an unnamed slot are as likely addresses as numbers.
    if (!word || subject_a_.traits.role == Role::lookup) return std::nullopt;
    const uint64_t position = entries[0].leaf->position;
    if (auto whole = double_at(position - (entries[0].leaf->upper_half ? word_size : 0), is_short)) return whole;
    const auto [before, after] = read_word(*word).texts;
    return Reading{entries[0].path, before, after, is_short, position, position + word_size};
  }

  const Match& match_;
  const Step& step_;
  const Subjects::Subject &subject_a_, &subject_b_;
  std::unordered_set<uint64_t> short_words_;  // positions
  std::vector<Entries> entries_;
  std::unordered_map<uint64_t, size_t> by_position_;
};

}  // namespace

std::vector<LeafChange> changes_between(const Comparison& comparison, const Step& step, const CallDetails& in_a,
                                        const CallDetails& in_b, bool with_opaque) {
  ChangeFinder finder(comparison, step);
  finder.add_side(0, in_a);
  finder.add_side(1, in_b);
  return finder.changes(in_a.subject, with_opaque);
}

}  // namespace cudump::diff
