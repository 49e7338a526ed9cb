#pragma once

#include <valgrind/valgrind.h>

namespace cudump {

// The tracer reads, hashes and stores the program's bytes, defined or not. While one of these lives, Valgrind reports
// nothing of this thread. Outside Valgrind it is a few instructions that do nothing.
class Quiet {
 public:
  Quiet() { VALGRIND_DISABLE_ERROR_REPORTING; }
  Quiet(const Quiet&) = delete;
  Quiet& operator=(const Quiet&) = delete;
  ~Quiet() { VALGRIND_ENABLE_ERROR_REPORTING; }
};

}  // namespace cudump
