#include "cli/launch/executable.h"

#include <elf.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

namespace cudump {
namespace {

namespace fs = std::filesystem;

struct ElfFile {
  bool native = false;  // The other fields are read only from a native file.
  bool position_independent = false;
  bool has_interpreter = false;
};

template <class T>
bool read_at(std::ifstream& file, std::uint64_t offset, T& value) {
  file.seekg(static_cast<std::streamoff>(offset));
  return file.read(reinterpret_cast<char*>(&value), sizeof value).good();
}

Elf64_Half own_machine() {
  std::ifstream self("/proc/self/exe", std::ios::binary);
  Elf64_Ehdr header{};
  read_at(self, 0, header);
  return header.e_machine;
}

std::optional<ElfFile> read_elf(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  Elf64_Ehdr header{};
  if (!read_at(file, 0, header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return std::nullopt;
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != own_machine()) return ElfFile{};
  ElfFile elf{.native = true, .position_independent = header.e_type == ET_DYN};
  for (std::uint64_t index = 0; index < header.e_phnum; ++index) {
    Elf64_Phdr segment{};
    if (!read_at(file, header.e_phoff + (index * sizeof segment), segment)) return std::nullopt;
    if (segment.p_type == PT_INTERP) elf.has_interpreter = true;
  }
  return elf;
}

// 0 if the file can be run, else an errno value.
int execution_error(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return errno;
  if (S_ISDIR(status.st_mode)) return EISDIR;
  return S_ISREG(status.st_mode) && access(path.c_str(), X_OK) == 0 ? 0 : EACCES;
}

}  // namespace

tl::expected<fs::path, int> find_program(const std::string& name) {
  if (name.empty() || name.find('/') != std::string::npos) {
    if (const int error = execution_error(name)) return tl::unexpected(error);
    return name;
  }
  const char* search_path = std::getenv("PATH");
  std::istringstream folders(std::string(search_path != nullptr ? search_path : "/bin:/usr/bin") + ":");
  int cause = ENOENT;
  for (std::string folder; std::getline(folders, folder, ':');) {
    fs::path candidate = fs::path(folder.empty() ? "." : folder) / name;
    const int error = execution_error(candidate);
    if (error == 0) return candidate;
    if (error == EACCES && access(candidate.c_str(), F_OK) == 0) cause = EACCES;
  }
  return tl::unexpected(cause);
}

std::optional<std::string> preload_obstacle(const fs::path& program) {
  if (const auto elf = read_elf(program)) {
    if (!elf->native) return "is built for another processor";
    if (!elf->has_interpreter) return "is statically linked";
  }
  struct stat status{};
  if (stat(program.c_str(), &status) != 0) return std::nullopt;
  if ((status.st_mode & S_ISUID) != 0 && status.st_uid != getuid()) return "is setuid";
  if ((status.st_mode & S_ISGID) != 0 && status.st_gid != getgid()) return "is setgid";
  return std::nullopt;
}

Result<> check_shared_library(const fs::path& library) {
  if (access(library.c_str(), R_OK) != 0) return fail("{}", error_text());
  std::error_code error;
  if (!fs::is_regular_file(library, error)) return fail("not a file");
  const auto elf = read_elf(library);
  if (elf && !elf->native) return fail("built for another processor");
  if (!elf || !elf->position_independent) return fail("not a shared library");
  return {};
}

}  // namespace cudump
