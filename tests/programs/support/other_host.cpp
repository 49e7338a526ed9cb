// Preloaded, it gives a process the host name in OTHER_HOST, and the pid in OTHER_PID if that is set.
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

extern "C" int uname(utsname* names) noexcept {
  const long status = syscall(SYS_uname, names);
  if (const char* host = std::getenv("OTHER_HOST")) std::snprintf(names->nodename, sizeof names->nodename, "%s", host);
  return static_cast<int>(status);
}

extern "C" pid_t getpid() noexcept {
  const char* pid = std::getenv("OTHER_PID");
  return static_cast<pid_t>(pid ? std::strtol(pid, nullptr, 10) : syscall(SYS_getpid));
}
