// What works on this machine, from traces of the probe.
#pragma once

#include "trace/read/run.h"

namespace cudump::doctor {

struct ProbeRun {
  std::unique_ptr<Run> trace;
  std::string failure;  // empty if it went well
};

struct Part {
  std::string name;
  bool works = false;
  std::string detail;  // why not, or with what
};

struct Diagnosis {
  std::string driver;  // its path; empty if none was loaded
  bool simulated = false;
  uint64_t driver_version = 0, header_version = 0;
  std::vector<std::string> devices, raw_functions;
  std::string problem;  // why a program could not be traced on a GPU here
  std::vector<Part> parts;

  // `timed` is a second run, with --gpu-times.
  static Diagnosis of(const ProbeRun& plain, const ProbeRun& timed, bool simulated);
};

std::string report_text(const Diagnosis& diagnosis);
std::string report_json(const Diagnosis& diagnosis);

}  // namespace cudump::doctor
