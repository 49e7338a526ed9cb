// Sends what is written to it through the user's pager.
#pragma once

#include <cstdio>
#include <memory>

namespace cudump {

class Pager {
 public:
  // Without `wanted`, or with no pager, it stands for standard output. Its end waits for the user.
  explicit Pager(bool wanted);
  int descriptor() const;

 private:
  std::unique_ptr<FILE, int (*)(FILE*)> pipe_{nullptr, pclose};
};

}  // namespace cudump
