// Stands in for ValueWriter in a second copy of the generated formatters, so it meets just the values that are shown.
// Before a call it checks the inputs. After it, it marks the outputs as defined.
#pragma once

#include "api/headers.h"
#include "dump/memcheck/faults.h"
#include "formatters/value_writer.h"
#include "trace/calls/process.h"

namespace cudump::memcheck {

class Inspector {
 public:
  using Phase = ValueWriter::Phase;
  enum class Role : uint8_t {
    plain,
    believed,       // the signature is unconfirmed, so nothing is checked
    always_output,  // written by a call that fails, too
    may_be_output,  // an input struct that is not const: some fields may be the driver's to fill
  };

  Inspector(const Process& process, FunctionId function, Phase phase, Faults& faults)
      : schema_(*process.schema), function_(*process.function(function)), phase_(phase), faults_(faults) {}

  void argument(uint8_t index, Role role);
  bool is_before() const { return phase_ == Phase::before; }
  bool succeeded() const { return phase_ == Phase::succeeded; }
  bool in_output() const { return in_output_; }
  void postpone() {}

  void value(uint64_t bits);
  void input(const void* bytes, size_t size, Faults::Need need);
  void scalar(Kind /*kind*/, uint64_t bits) { value(bits); }
  void typed(Kind /*kind*/, TypeId /*type*/, uint64_t bits) { value(bits); }
  void boolean(bool bit) { value(bit); }
  void unsigned_int(uint64_t number) { value(number); }
  void signed_int(int64_t number) { value(static_cast<uint64_t>(number)); }
  void float32(float number) { value(std::bit_cast<uint32_t>(number)); }
  void float64(double number) { value(std::bit_cast<uint64_t>(number)); }
  void string(std::string_view text) { input(text.begin(), text.size(), Faults::Need::defined); }
  // Bytes of unknown layout may be padding.
  template <class T>
  void object(Kind /*kind*/, const T& /*bytes*/) {}
  template <class Write>
  void within(Kind /*kind*/, const Write& write) {
    write();
  }

  // `otherwise` fields compare size() with `body_at` to learn whether any field was live.
  Encoder::Open open(Kind kind, TypeId type);
  void index(size_t position);
  void close(Encoder::Open /*container*/) { path_.pop_back(); }
  size_t size() const { return indexed_; }

  template <class T>
  T peek(const T* pointer) {
    return is_readable(pointer, sizeof(T)) ? load<T>(pointer) : T{};  // NOLINT(bugprone-sizeof-expression)
  }

  template <class T, class Write>
  void pointee(const T* pointer, Access access, const Write& write) {
    const bool outer = in_output_;
    if (follow(pointer, sizeof(T), access)) write(*pointer);  // NOLINT(bugprone-sizeof-expression)
    in_output_ = outer;
  }

  template <class T, class Count, class Write>
  void array(const T* items, Count count, Access access, const Write& write) {
    const size_t length = count > 0 ? std::min(static_cast<size_t>(count), max_list_length) : 0;
    const bool outer = in_output_;
    // NOLINTNEXTLINE(bugprone-sizeof-expression)
    if (is_defined(bits_of(count)) && follow(items, length * sizeof(T), access)) {
      const auto list = open(Kind::list, no_type);
      for (size_t position = 0; position < length; ++position) index(position), write(items[position], position);
      close(list);
    }
    in_output_ = outer;
  }

  template <class T, size_t length, class Write>
  void fixed_array(const T (&items)[length], size_t count, const Write& write) {
    const auto list = open(Kind::list, no_type);
    for (size_t position = 0; position < std::min(length, count); ++position) index(position), write(items[position]);
    close(list);
  }

  template <class T>
  void in_out(const T* pointer, Before<T>& before, bool is_input) {
    pointee(pointer, {.output = !is_input || !is_before(), .annotated = true}, [&](const T& held) {
      if (!is_before()) return;
      before = {held, true};
      input(&held, sizeof held, Faults::Need::defined);
    });
  }

  template <class Limit>
  void c_string(const char* text, Limit limit, Access access) {
    bounded_string(text, limit > 0 ? static_cast<size_t>(limit) : 0, access);
  }
  void pointed_bytes(const void* bytes, size_t size, Access access);

 private:
  struct Step {
    TypeId structure;  // no_type in a list
    size_t position;
  };

  // Checks or marks what a pointer points to. True if the values in it are to be visited.
  bool follow(const void* pointer, size_t size, Access access);
  void bounded_string(const char* text, size_t limit, Access access);
  bool checks_values() const { return is_before() && role_ == Role::plain; }
  bool is_output(Access access) const;
  Faults::Place place() const;

  const Schema& schema_;
  const Function& function_;
  Phase phase_;
  Faults& faults_;
  uint8_t argument_ = 0;
  Role role_ = Role::plain;
  bool in_output_ = false;
  std::vector<Step> path_;
  size_t indexed_ = 0;
};

// The generator specialises it for each struct that is not marked by_hand.
template <class T>
struct Display {
  static void write(Inspector& out, const T& value) {
    if constexpr (std::is_scalar_v<T>)
      out.value(bits_of(value));
    else
      out.input(&value, sizeof value, Faults::Need::defined);
  }
};

// Generated, by function id.
extern void (*const inspections[])(Inspector& out, void* args);

// The counterparts of what annotations call through with=, in formatters/by_hand.h.
void write_launch_parameters(Inspector& out, const void* kernel, void* const* pointers);
void write_node_parameters(Inspector& out, const void* function, const void* kernel, void* const* pointers);
void write_extra(Inspector& out, const void* function, const void* kernel, void* const* extra);
void write_staged_launch(Inspector& out, CUfunction function);
void write_image(Inspector& out, const void* image);
void write_sized_image(Inspector& out, const void* image, size_t size);
void write_image_file(Inspector& out, const char* path);
void write_jit_values(Inspector& out, unsigned count, const CUjit_option* options, void* const* values);

}  // namespace cudump::memcheck
