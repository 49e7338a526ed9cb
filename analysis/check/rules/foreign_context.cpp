#include "analysis/check/rule.h"

namespace cudump::check {
namespace {

class ForeignContext final : public Rule {
 public:
  using Rule::Rule;

  // Waiting for another context's event, and copying its memory, are allowed.
  void meet(const Operation& operation, const Occasion& occasion) override {
    if (!occasion.asked || occasion.context == 0 ||
        (operation.verb != Verb::launches && operation.verb != Verb::records))
      return;
    const model::Handle* handle = handles().find(operation.object);
    if (!handle || handle->ended() || handle->context == 0 || handle->context == occasion.context) return;
    const auto made_by = [&](ObjectId context) {
      const model::Handle* made = handles().find(context);
      return made ? made->made_by : 0;
    };
    report(operation, occasion,
           (operation.verb == Verb::records ? "records an event" : "launches " + kernel_text(operation)) +
               " on a stream of another context than its own",
           {{"created here", handle->made_by},
            {"its context is from here", made_by(handle->context)},
            {"the stream's is from here", made_by(occasion.context)}});
  }
};

}  // namespace

const RuleKind foreign_context{"foreign-context", "A function or event used on a stream of another context",
                               Needs::all_so_far, make<ForeignContext>};

}  // namespace cudump::check
