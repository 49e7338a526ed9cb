// What a whole replay is made from: a process of a trace, or what `reduce` has left of one.
#pragma once

#include "base/files.h"
#include "trace/data/host_data.h"
#include "trace/read/run.h"

namespace cudump::replay {

struct Script {
  const Process* process = nullptr;
  // The driver's public calls that are to be made again.
  std::function<std::unique_ptr<CallSource>()> read;
  std::function<Result<FileBytes>(std::string_view hash)> blob;
  std::unordered_map<uint64_t, HostData> host_data;

  // With a `pid` of 0, the one process that has used a GPU.
  static Result<Script> of(Run& run, uint64_t pid);

  const HostData* host_data_of(const Call& call) const {
    const auto found = host_data.find(call.tag(host_data_tag));
    return found == host_data.end() ? nullptr : &found->second;
  }
  Result<std::string> contents_of(const Piece& given) const;
};

}  // namespace cudump::replay
