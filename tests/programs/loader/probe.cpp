// probe SCENARIO [LIBRARY]: prints what the loader answers. The output must not depend on tracing.
#include <cerrno>
#include <string>

#include "support/driver.h"

#pragma weak cuInit

using namespace cudump;

namespace {

void report(const char* what, const void* found) {
  const char* error = dlerror();
  std::printf("%s: %s, %s\n", what, found ? "found" : "not found", error ? error : "no error");
}

void call(void* library) {
  CUdevice device = 0;
  std::printf("result %d\n", find_symbol<decltype(cuDeviceGet)>(library, "cuDeviceGet")(&device, 7));
}

void look_around(const char* name) {
  report("weak cuInit", reinterpret_cast<void*>(&cuInit));
  report("default cuInit", dlsym(RTLD_DEFAULT, "cuInit"));
  report("already loaded", dlopen(name, RTLD_NOW | RTLD_NOLOAD));
  void* driver = dlopen(name, RTLD_NOW);
  report("driver", driver);
  if (!driver) return;
  for (const char* symbol : {"cuInit", "cuStreamCreate", "cuNoSuchThing", "cudnnCreate"})
    report(symbol, dlsym(driver, symbol));
  report("default cuInit", dlsym(RTLD_DEFAULT, "cuInit"));
  report("next cuInit", dlsym(RTLD_NEXT, "cuInit"));
  Dl_info where{};
  require(dladdr(dlsym(driver, "cuInit"), &where) != 0);
  std::printf("%s is in %s\n", where.dli_sname, where.dli_fname);
  dlclose(driver);
  report("still loaded", dlopen(name, RTLD_NOW | RTLD_NOLOAD));
}

void use_neighbour() {
  void* neighbour = open_driver("libneighbour.so");
  call(open_driver());
  std::printf("%d %d %d\n", find_symbol<int()>(neighbour, "cudnnCreate")(),
              find_symbol<int()>(neighbour, "cuLookAlike")(), open_driver("$ORIGIN/libneighbour.so") == neighbour);
}

// The first call starts the recording, and later ones fill segments: all of that makes system calls that fail.
void keep_errors() {
  auto* get = find_symbol<decltype(cuDeviceGetByPCIBusId)>(open_driver(), "cuDeviceGetByPCIBusId");
  require(dlsym(RTLD_DEFAULT, "no_such_symbol") == nullptr);
  int changed = 0;
  for (int round = 0; round < 3000; ++round) {
    errno = EDOM;
    get(nullptr, reinterpret_cast<const char*>(0x10000));
    changed += errno != EDOM;
  }
  std::printf("errno changed %d times\n", changed);
  report("pending", nullptr);
}

}  // namespace

int main(int argc, char** argv) {
  require(argc >= 2);
  const std::string scenario = argv[1];
  const char* library = argc > 2 ? argv[2] : "libcuda.so.1";
  if (scenario == "look") look_around(library);
  if (scenario == "call") call(open_driver(library));
  if (scenario == "namespace") call(dlmopen(LM_ID_NEWLM, library, RTLD_NOW));
  if (scenario == "neighbour") use_neighbour();
  if (scenario == "errors") keep_errors();
  if (scenario == "interposed") {
    std::printf("%d\n", rand());
    call(RTLD_DEFAULT);
  }
  if (scenario.starts_with("plugin")) {
    const bool deep = scenario.find("deep") != std::string::npos;
    void* plugin = dlopen("libplugin.so", RTLD_LAZY | RTLD_LOCAL | (deep ? RTLD_DEEPBIND : 0));
    find_symbol<void()>(plugin, "use_driver")();
    if (scenario.ends_with("closed")) dlclose(plugin);
  }
}
