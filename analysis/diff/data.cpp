#include "analysis/diff/details.h"
#include "base/text.h"
#include "dump/options/options.h"
#include "trace/data/capture.h"

namespace cudump::diff {
namespace {

const Checksum* checksum_of(const SideProcess& process, ItemIndex item) {
  const auto found = std::ranges::lower_bound(process.checksums, item, {}, &Checksum::item);
  return found != process.checksums.end() && found->item == item ? &*found : nullptr;
}

struct Checked {
  Step step;
  const Checksum *a, *b;

  // One run's were made on the GPU and the other's on the host, as when only one has tensors.
  bool is_comparable() const { return a && b && a->is_scanned == b->is_scanned; }
  bool differs() const { return a->data != b->data && (a->trimmed == 0 || a->trimmed != b->trimmed); }
};

// Pairs of calls of which at least one has a checksum.
template <class Visit>
void for_each_checked(const Comparison& comparison, const Visit& visit) {
  for (const Match& match : comparison.matches) {
    if (match.a.process.checksums.empty() && match.b.process.checksums.empty()) continue;
    for (const Pair& threads : match.threads)
      match.walk(threads, [&](ItemIndex in_a, ItemIndex in_b) {
        if (in_a == no_item || in_b == no_item) return;
        const Checked pair{
            {&match, in_a, in_b}, checksum_of(match.a.process, in_a), checksum_of(match.b.process, in_b)};
        if ((pair.a || pair.b) && comparison.is_chosen(pair.step)) visit(pair);
      });
  }
}

// Launches are counted among the recorded calls, so the filters have to be the same.
std::string capture_command(const Process& process, const Checksum& launch) {
  std::string command =
      "cudump run --capture " + shell_word(LaunchChoice::text_for(launch.kernel->name, launch.ordinal));
  for (const std::string_view option : omitting_options(process)) {
    const std::string& value = process.setup.at(std::string(option));
    command += fmt::format(" {}{}", option, value == "on" ? "" : " " + shell_word(value));
  }
  command += " --";
  for (const std::string& word : process.command) command += ' ' + shell_word(word);
  return command;
}

}  // namespace

DataSurvey survey_data(const Comparison& comparison, bool opaque_counts) {
  DataSurvey survey;
  DataReport& report = survey.report;
  std::optional<Checked> first, first_launch;
  const auto keep_earlier = [](std::optional<Checked>& kept, const Checked& pair) {
    if (!kept || pair.step.seq_a() < kept->step.seq_a()) kept = pair;
  };
  for_each_checked(comparison, [&](const Checked& pair) {
    if (!pair.is_comparable()) {
      ++report.one_sided;
    } else if (comparison.rules.noisy_data.contains(pair.step.seq_a())) {
      ++report.noisy;
    } else {
      ++report.compared;
      if (!pair.differs()) return;
      ++report.different;
      keep_earlier(first, pair);
      if (pair.b->kernel && pair.b->ordinal != 0) keep_earlier(first_launch, pair);
    }
  });
  if (!first) return survey;

  survey.first = first->step;
  DataDifference& difference = report.first.emplace();
  difference.is_launch = first->a->inputs != 0;
  difference.bytes_a = first->a->size;
  difference.bytes_b = first->b->size;
  difference.is_replaced = comparison.subjects[first->step.form().subject].kernel !=
                           comparison.subjects[first->step.form_b().subject].kernel;
  difference.arguments_equal = difference_of(first->step, opaque_counts) == 0;
  difference.opaque_equal = difference_of(first->step, true) == 0;
  difference.memory_equal = difference.is_launch && first->a->inputs == first->b->inputs;
  if (first_launch) {
    difference.capture = capture_command(*first_launch->step.match->b.process.process, *first_launch->b);
    difference.capture_seq = first_launch->step.seq_b();
  }
  return survey;
}

void add_noisy_data(const Comparison& comparison, std::unordered_set<uint32_t>& calls) {
  for_each_checked(comparison, [&](const Checked& pair) {
    if (pair.is_comparable() && pair.differs()) calls.insert(pair.step.seq_a());
  });
}

}  // namespace cudump::diff
