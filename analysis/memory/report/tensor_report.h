// What `stats --memory` and `why` both say of tensors.
#pragma once

#include "analysis/memory/growth.h"
#include "analysis/memory/tensor_account.h"

namespace cudump::memory {

// "31 tensors", "0.1 tensors"
std::string tensors_text(double count);
// "78.3 GiB in 1520 tensors, of 78.4 GiB reserved (44.5 MiB unused)"
std::string moment_text(const TensorMoment& moment);
// "3.1 GiB and 62 tensors more in each round, over 25 rounds"
std::string growth_text(const Growth& growth);
// "train.py:30 in step, from train.py:52 in <module>"
std::string loop_line_text(const Growth& growth);
// One for each line. With `growth`, those that grow say how fast.
std::vector<std::string> holding_rows(const Holdings& holdings, const Lines& lines, const Growth* growth = nullptr);

void write_moment(JsonWriter& json, const TensorMoment& moment, const Lines& lines);
// These write null for nothing.
void write_refusal(JsonWriter& json, const std::optional<Refusal>& refusal, const Lines& lines);
void write_growth(JsonWriter& json, const std::optional<Growth>& growth, const Lines& lines);

}  // namespace cudump::memory
