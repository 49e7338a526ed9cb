#include "analysis/tensors/element_type.h"

#include <algorithm>

#include "base/text.h"

namespace cudump::model {
namespace {

struct Spelling {
  std::string_view name, words;
  ScanSums::Place place;
};

// The widest first. Compilers and NVIDIA's libraries spell types in their kernels' names.
constexpr std::array spellings{
    Spelling{"double", "double float64 f64 dgemm", ScanSums::of_double},
    Spelling{"float", "float f32 sgemm _sss_", ScanSums::of_float},
    Spelling{"bfloat16", "BFloat16 bfloat16 bf16 _tst_", ScanSums::of_half},
    Spelling{"half", "Half half _float16 _f16 fp16 hgemm _hsh_", ScanSums::of_half},
};

bool mentions(std::string_view text, const Spelling& spelling) {
  return std::ranges::any_of(split(spelling.words, ' '), [&](std::string_view word) {
    for (size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
      const std::string_view rest = text.substr(at + word.size());
      const bool is_other_float = word == "float" && (rest.starts_with("16") || rest.starts_with("64"));
      if (!is_other_float) return true;
    }
    return false;
  });
}

const Spelling* widest_in(std::string_view text, ScanSums::Place from = ScanSums::of_double) {
  const auto* const found =
      std::ranges::find_if(spellings, [&](const Spelling& one) { return one.place >= from && mentions(text, one); });
  return found == spellings.end() ? nullptr : found;
}

}  // namespace

ElementType ElementType::of(const Kernel& kernel, const Signature& signature, size_t parameter) {
  const std::string_view declared = signature.type_of(parameter);
  const bool is_pointer = declared.ends_with('*') || declared.ends_with("* restrict");
  if (const Spelling* const own =
          is_pointer && declared.find('<') == std::string_view::npos ? widest_in(declared) : nullptr)
    return {own->place, own->name, true, false, own->place == ScanSums::of_half};
  const auto starts_so = [&](std::string_view start) { return declared.starts_with(start); };
  if (is_pointer && std::ranges::any_of(split("int long short unsigned bool", ' '), starts_so))
    return {.is_integer = true, .may_have_16_bits = false};

  const Spelling* const widest = widest_in(kernel.signature);
  if (!widest) return {};
  const Spelling* const narrow = widest_in(kernel.signature, ScanSums::of_half);
  const std::string_view name = narrow ? narrow->name : widest->name;
  // An elementwise kernel of a narrow type computes in float, and names that too. One made of a lambda may take both.
  const bool is_list = signature.is_pointer_list(parameter);
  if (is_list && narrow && widest->place != ScanSums::of_double && kernel.signature.find("lambda") == std::string::npos)
    return {narrow->place, name, true};
  return {std::min(widest->place, ScanSums::of_float), name, is_list, false, narrow != nullptr};
}

uint64_t ElementType::count(const ScanSums& sums, ScanSums::Oddity oddity) const {
  uint64_t total = 0;
  for (size_t wide = 0; wide <= place && !is_integer; ++wide) total += sums.counts[wide][oddity];
  return total;
}

}  // namespace cudump::model
