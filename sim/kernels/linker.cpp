// JIT options, image files and the linker, whose output is its PTX inputs joined.
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>

#include "sim/driver.h"

namespace cudump::sim {
namespace {

constexpr off_t max_file_size = off_t{1} << 30;

void** value_of(const JitOptions& jit, CUjit_option option) {
  const CUjit_option* found = std::find(jit.options, jit.options + jit.count, option);
  return found == jit.options + jit.count ? nullptr : &jit.values[found - jit.options];
}

// The size option goes in as the buffer's capacity and comes back as the length written.
void write_log(const JitOptions& jit, CUjit_option buffer_option, CUjit_option size_option, const std::string& text) {
  void** buffer = value_of(jit, buffer_option);
  void** size = value_of(jit, size_option);
  const size_t capacity = size ? static_cast<unsigned>(address_of(*size)) : 0;
  if (!buffer || !*buffer || capacity == 0) return;
  std::snprintf(static_cast<char*>(*buffer), capacity, "%s", text.c_str());
  *size = bytes_at(std::min(text.size(), capacity - 1));
}

CUresult add_input(Link& link, const std::string& input, const JitOptions& jit) {
  const Image image = read_image(input.c_str());
  const CUresult result = jit.report(image);
  if (result != CUDA_SUCCESS) {
    return JitOptions{static_cast<unsigned>(link.options.size()), link.options.data(), link.values}.report(image);
  }
  if (image.format == Image::Format::binary) {
    link.binary = input;
  } else {
    link.ptx.append(input, 0, input.find('\0')).push_back('\n');
  }
  return CUDA_SUCCESS;
}

}  // namespace

CUresult JitOptions::report(const Image& image) const {
  if (!image.error.empty()) write_log(*this, CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, image.error);
  if (image.format == Image::Format::unknown) return CUDA_ERROR_INVALID_IMAGE;
  SIM_REQUIRE(image.error.empty(), INVALID_PTX);
  write_log(*this, CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, "");
  write_log(*this, CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
  if (void** wall_time = value_of(*this, CU_JIT_WALL_TIME)) *wall_time = nullptr;  // The bits of 0.0f.
  return CUDA_SUCCESS;
}

CUresult read_file(const char* path, std::string& contents) {
  SIM_REQUIRE(path, INVALID_VALUE);
  struct stat status{};
  SIM_REQUIRE(stat(path, &status) == 0 && S_ISREG(status.st_mode), FILE_NOT_FOUND);
  SIM_REQUIRE(status.st_size <= max_file_size, OUT_OF_MEMORY);
  SIM_FIND(file, std::fopen(path, "rbe"), FILE_NOT_FOUND);
  contents.resize(status.st_size);
  contents.resize(std::fread(contents.data(), 1, contents.size(), file));
  std::fclose(file);
  return CUDA_SUCCESS;
}

SIM_API cuLinkCreate_v2(unsigned count, CUjit_option* options, void** values, CUlinkState* state) {
  SIM_ENTER_CONTEXT();
  SIM_REQUIRE(state && (JitOptions{count, options, values}.valid()), INVALID_VALUE);
  return put(state, driver().links.add({.options = {options, options + count}, .values = values}));
}

SIM_API cuLinkAddData_v2(CUlinkState state, CUjitInputType type, void* data, size_t size, const char* /*name*/,
                         unsigned count, CUjit_option* options, void** values) {
  SIM_ENTER();
  SIM_FIND(link, driver().links.find(state), INVALID_HANDLE);
  const JitOptions jit{count, options, values};
  SIM_REQUIRE(data && size > 0 && size <= max_file_size && type < CU_JIT_NUM_INPUT_TYPES && jit.valid(), INVALID_VALUE);
  return add_input(*link, std::string(static_cast<const char*>(data), size), jit);
}

SIM_API cuLinkAddFile_v2(CUlinkState state, CUjitInputType type, const char* path, unsigned count,
                         CUjit_option* options, void** values) {
  SIM_ENTER();
  SIM_FIND(link, driver().links.find(state), INVALID_HANDLE);
  const JitOptions jit{count, options, values};
  SIM_REQUIRE(type < CU_JIT_NUM_INPUT_TYPES && jit.valid(), INVALID_VALUE);
  std::string input;
  SIM_TRY(read_file(path, input));
  return add_input(*link, input, jit);
}

SIM_API cuLinkComplete(CUlinkState state, void** image, size_t* size) {
  SIM_ENTER();
  SIM_FIND(link, driver().links.find(state), INVALID_HANDLE);
  SIM_REQUIRE(image, INVALID_VALUE);
  const bool is_text = !link->ptx.empty();
  std::string& output = is_text ? link->ptx : link->binary;
  const JitOptions jit{static_cast<unsigned>(link->options.size()), link->options.data(), link->values};
  SIM_TRY(jit.report(read_image(output.c_str())));
  put_optional(size, output.size() + (is_text ? 1 : 0));
  return put(image, output.data());
}

SIM_API cuLinkDestroy(CUlinkState state) {
  SIM_ENTER();
  SIM_REQUIRE(driver().links.remove(state), INVALID_HANDLE);
  return CUDA_SUCCESS;
}

}  // namespace cudump::sim
