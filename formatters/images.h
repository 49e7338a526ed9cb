// Module images are saved before the driver sees them, so that one that crashes it is in the trace.
#pragma once

#include "formatters/value_writer.h"

namespace cudump {

// An image that tells its own size.
void write_image(ValueWriter& out, const void* image) noexcept;
void write_sized_image(ValueWriter& out, const void* image, size_t size) noexcept;
void write_image_file(ValueWriter& out, const char* path) noexcept;

}  // namespace cudump
