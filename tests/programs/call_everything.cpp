// call_everything null|unmapped|exact: calls every function of the driver with such pointers, and prints its result.
#include <dlfcn.h>

#include <cstdio>
#include <string_view>

#include "every_function.h"

namespace {

// The others fail before cuInit, without touching their arguments.
bool works_uninitialised(std::string_view name) {
  return name == "cuInit" || name == "cuDriverGetVersion" || name == "cuGetExportTable" ||
         name.starts_with("cuGetError") || name.starts_with("cuGetProcAddress");
}

// An earlier call may have destroyed the context.
void make_context_current() {
  CUcontext context = nullptr;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
}

}  // namespace

int main(int argc, char** argv) {
  using namespace cudump::test;
  const std::string_view mode = argc > 1 ? argv[1] : "";
  const bool unmapped = mode == "unmapped";
  const MakePointer pointer = unmapped ? in_unmapped_page : mode == "exact" ? ending_at_unmapped_page : null_pointer;
  for (const AnyFunction& function : every_function) {
    if (!function.caller() || (unmapped && works_uninitialised(function.name))) continue;
    if (!unmapped) make_context_current();
    std::printf("%s ", function.name);
    std::fflush(stdout);
    std::printf("%d\n", function.caller()(dlsym(RTLD_DEFAULT, function.name), function.make_arguments(pointer)));
  }
}
