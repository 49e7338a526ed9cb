#include "cli/launch/executable.h"

#include <elf.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "base/files.h"
#include "base/text.h"
#include "modules/format.h"

// The linker's name for this program's own header.
extern "C" const Elf64_Ehdr __ehdr_start;

namespace cudump {
namespace {

namespace fs = std::filesystem;

struct ElfFile {
  bool native = false;  // The other fields are read only from a native file.
  bool position_independent = false;
  bool has_interpreter = false;
};

std::optional<ElfFile> read_elf(const fs::path& path) {
  const FileBytes file = map_file(path).value_or(FileBytes{});
  const auto header = modules::read_at<Elf64_Ehdr>(file.bytes);
  if (!header || !file.bytes.starts_with(ELFMAG)) return std::nullopt;
  if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != __ehdr_start.e_machine) return ElfFile{};
  ElfFile elf{.native = true, .position_independent = header->e_type == ET_DYN};
  for (std::uint64_t index = 0; index < header->e_phnum; ++index) {
    const auto segment = modules::read_at<Elf64_Phdr>(file.bytes, header->e_phoff + (index * sizeof(Elf64_Phdr)));
    if (!segment) return std::nullopt;
    if (segment->p_type == PT_INTERP) elf.has_interpreter = true;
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
  const std::string all = std::string(search_path != nullptr ? search_path : "/bin:/usr/bin") + ":";
  int cause = ENOENT;
  for (std::string_view folders = all; !folders.empty();) {
    const std::string_view folder = take_until(folders, ':');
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
