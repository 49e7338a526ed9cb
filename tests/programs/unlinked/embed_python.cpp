// embed_python LIBPYTHON SCRIPT: runs the script in an interpreter that it then unloads, and calls the driver again.
#include <dlfcn.h>

#include <cstdio>

namespace {

template <class Function>
Function* find(void* library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(library, name));
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) return 2;
  void* const python = dlopen(arguments[1], RTLD_NOW | RTLD_GLOBAL);
  void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (!python || !driver) return 2;
  FILE* const script = std::fopen(arguments[2], "r");
  if (!script) return 2;
  find<void()>(python, "Py_Initialize")();
  const int status = find<int(FILE*, const char*)>(python, "PyRun_SimpleFile")(script, arguments[2]);
  std::fclose(script);
  find<void()>(python, "Py_Finalize")();
  dlclose(python);
  return status != 0 ? 1 : find<int(unsigned)>(driver, "cuInit")(0);
}
