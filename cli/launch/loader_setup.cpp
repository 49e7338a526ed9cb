#include "cli/launch/loader_setup.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>

#include "base/environment.h"

namespace cudump {
namespace {

namespace fs = std::filesystem;

constexpr std::array driver_names = {"libcuda.so.1", "libcuda.so"};

// The loader splits its lists at the first three, and expands names such as $LIB.
bool loader_can_read(const fs::path& path) { return path.native().find_first_of(" :;$") == std::string::npos; }

void set_list(const char* variable, const std::string& first, const std::string& second) {
  const char* separator = first.empty() || second.empty() ? "" : ":";
  setenv(variable, (first + separator + second).c_str(), 1);
}

Result<fs::path> create_link_folder() {
  fs::path parent = environment_text("TMPDIR");
  std::error_code error;
  if (!parent.is_absolute() || !loader_can_read(parent) || !fs::is_directory(parent, error)) parent = "/tmp";
  std::string name = parent / "cudump-links-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    return fail("cannot create a temporary folder in {}: {}", parent.string(), error_text());
  }
  return name;
}

// A driver opens its compilers by name, and they must be of its own version.
bool is_driver_companion(const std::string& name) {
  return name.starts_with("libnvidia-") || name.starts_with("libcudadebugger.");
}

// A folder that holds other libraries must stay off the search path, where they would replace the program's own.
bool folder_holds_only(const fs::path& driver) {
  const fs::path folder = driver.parent_path();
  std::error_code error;
  const auto is_driver = [&](const fs::path& name) { return fs::equivalent(folder / name, driver, error); };
  return std::ranges::all_of(driver_names, is_driver) &&
         std::ranges::all_of(fs::directory_iterator(folder, error), [&](const fs::directory_entry& entry) {
           const fs::path name = entry.path().filename();
           return is_driver(name) || is_driver_companion(name);
         });
}

}  // namespace

LoaderSetup::~LoaderSetup() {
  std::error_code ignored;
  if (!link_folder_.empty()) fs::remove_all(link_folder_, ignored);
}

Result<> LoaderSetup::preload(const fs::path& library) {
  fs::path entry = library;
  if (!loader_can_read(library)) {
    if (auto linked = link(library, library.filename()); !linked) return linked;
    entry = link_folder_ / library.filename();
  }
  set_list("LD_PRELOAD", environment_text("LD_PRELOAD"), entry);
  // AddressSanitizer otherwise refuses to start when it is not the first library.
  set_list("ASAN_OPTIONS", "verify_asan_link_order=0", environment_text("ASAN_OPTIONS"));
  return {};
}

Result<> LoaderSetup::substitute_driver(const fs::path& driver) {
  fs::path folder = driver.parent_path();
  if (!loader_can_read(folder) || !folder_holds_only(driver)) {
    if (auto linked = link_driver(driver); !linked) return linked;
    folder = link_folder_;
  }
  set_list("LD_LIBRARY_PATH", folder, environment_text("LD_LIBRARY_PATH"));
  return {};
}

Result<> LoaderSetup::link_driver(const fs::path& driver) {
  for (const char* name : driver_names) {
    if (auto linked = link(driver, name); !linked) return linked;
  }
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(fs::canonical(driver, error).parent_path(), error)) {
    if (!is_driver_companion(entry.path().filename())) continue;
    if (auto linked = link(entry.path(), entry.path().filename()); !linked) return linked;
  }
  return {};
}

Result<fs::path> LoaderSetup::scratch_folder() {
  if (!link_folder_.empty()) return link_folder_;
  auto folder = create_link_folder();
  link_folder_ = folder.value_or("");
  return folder;
}

Result<> LoaderSetup::link(const fs::path& target, const fs::path& name) {
  CUDUMP_TRY(scratch_folder());
  std::error_code error;
  fs::create_symlink(target, link_folder_ / name, error);
  if (error) return fail("cannot create {}: {}", (link_folder_ / name).string(), error.message());
  return {};
}

}  // namespace cudump
