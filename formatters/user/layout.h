// What the bytes of a kernel parameter mean, whether a formatter file says so or debug information does.
#pragma once

#include <memory>

#include "base/result.h"
#include "trace/calls/kernel.h"
#include "trace/format/schema.h"

namespace cudump {

struct Layout;
using LayoutPtr = std::shared_ptr<const Layout>;
// One for each parameter of a kernel, null where it is not known. It may be short of the last ones.
using KernelLayouts = std::vector<LayoutPtr>;

// A number, an array, a struct, or bytes of unknown meaning. Only the functions that make one check the limits.
struct Layout {
  static constexpr size_t deepest = 16, most_values = 65536, longest_name = 256;

  enum class Half : uint8_t { no, ieee, brain };

  struct Field {
    std::string name;
    LayoutPtr type;
    size_t offset = 0;
    size_t first_bit = 0, bits = 0;  // of a bit-field

    size_t size() const { return bits == 0 ? type->size : (first_bit + bits + 7) / 8; }
    size_t end() const { return offset + size(); }
  };

  Kind kind = Kind::opaque;  // a number's, or list, map or opaque
  size_t size = 0;           // 0 for "hex", which is as wide as the parameter
  size_t alignment = 1;
  size_t depth = 0, values = 1;  // of what write() gives

  std::string_view number_name;  // such as "f32"
  Half half = Half::no;
  std::vector<Enumerator> enumerators;
  LayoutPtr item;
  std::vector<Field> fields;

  static std::vector<std::string_view> number_names();
  // Null if the name is none of those.
  static LayoutPtr number(std::string_view name);
  static Result<LayoutPtr> bytes(size_t size);
  static Result<LayoutPtr> enumeration(const LayoutPtr& integer, std::vector<Enumerator> enumerators);
  static Result<LayoutPtr> array(const LayoutPtr& item, size_t count);
  // As in C, it is by default aligned as its strictest field, and padded to a multiple of that.
  static Result<LayoutPtr> structure(std::vector<Field> fields, std::optional<size_t> size,
                                     std::optional<size_t> alignment = std::nullopt);

  size_t aligned(size_t offset) const { return (offset + alignment - 1) / alignment * alignment; }
  bool is_integer() const { return kind == Kind::signed_int || kind == Kind::unsigned_int; }
  // A struct also fits a parameter of another size that holds all its fields.
  bool fits(size_t parameter_size) const;
  // One value, from bytes that it fits.
  void write(Encoder& out, std::string_view bytes) const;
};

size_t count_values(const KernelLayouts& layouts);

// Tries the symbol, and the demangled name with and without its return type and parameter list.
bool kernel_matches(const std::string& glob, const Kernel& kernel);

}  // namespace cudump
