// The findings of check and the model's last state, ordered by cause.
#pragma once

#include "analysis/why/answer.h"
#include "formatters/render/stack_text.h"
#include "trace/read/run.h"

namespace cudump::why {

Result<Answer> explain(Run& run, StackFormat& stacks);

}  // namespace cudump::why
