#pragma once

#include <filesystem>
#include <vector>

#include "base/environment.h"
#include "base/result.h"

namespace cudump {

// Where CUPTI may be: among the Python packages around any of these folders, or in a CUDA toolkit.
inline std::vector<std::filesystem::path> cupti_folders(const std::vector<std::filesystem::path>& near,
                                                        uint32_t major) {
  namespace fs = std::filesystem;
  std::vector<fs::path> folders, packages;
  for (const fs::path& folder : near)
    for (fs::path above = folder; above.has_relative_path(); above = above.parent_path())
      if (above.filename() == "site-packages" || above.filename() == "dist-packages") packages.push_back(above);
  packages.erase(std::unique(packages.begin(), packages.end()), packages.end());
  for (const fs::path& root : packages)
    folders.insert(folders.end(), {root / fmt::format("nvidia/cu{}/lib", major), root / "nvidia/cuda_cupti/lib"});
  for (const fs::path root :
       {environment_text("CUDA_HOME"), environment_text("CUDA_PATH"), std::string("/usr/local/cuda")})
    if (!root.empty()) folders.insert(folders.end(), {root / "extras/CUPTI/lib64", root / "lib64", root / "lib"});
  return folders;
}

}  // namespace cudump
