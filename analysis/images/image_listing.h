// Images as `cudump modules` lists them.
#pragma once

#include "analysis/images/image_report.h"

namespace cudump {

std::string image_title(const ImageUse& use);
void append_kernels_text(std::string& out, const KernelUses& kernels);
void append_image_text(std::string& out, const ImageUse& use, const ImageReport& image);
void append_image_json(std::string& out, const ImageUse& use, const ImageReport& image);

}  // namespace cudump
