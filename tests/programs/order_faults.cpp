// order_faults CASE bad|good: a race between streams, or its corrected twin. Runs on the simulator and on a GPU.
// order_faults --list: each case, and the finding that `cudump check` owes for its bad form.
#include <string_view>

#include "order_faults/scene.h"

using namespace cudump;

int main(int argc, char** argv) {
  const std::string_view name = argc > 1 ? argv[1] : "", form = argc == 3 ? argv[2] : "";
  // Makes the simulator answer queries as a GPU does while Scene::stall runs.
  setenv("CUDUMP_SIM_NOT_READY", "2", 1);
  for (const std::vector<Case>& cases : {overlap_cases(), ordering_cases(), graph_cases()}) {
    for (const Case& one : cases) {
      if (name == "--list") std::printf("%s %s\n", one.name, one.id);
      if (name != one.name || (form != "good" && (form != "bad" || *one.id == '-'))) continue;
      Scene scene(form == "bad");
      one.run(scene);
      return 0;
    }
  }
  if (name == "--list") return 0;
  std::fputs("usage: order_faults --list | CASE good | CASE bad, if the list gives it a finding\n", stderr);
  return 2;
}
