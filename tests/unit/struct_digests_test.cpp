#include "analysis/calls/struct_digests.h"

#include <doctest/doctest.h>

#include <random>

namespace cudump {
namespace {

struct Summed {
  uint64_t sum;
  std::vector<size_t> asked;  // the indexes of words
};

// Odd words are never settled.
Summed sum_of(StructDigests& digests, const std::vector<uint64_t>& words, uint64_t place, uint64_t circumstances) {
  Summed summed;
  const std::string_view bytes(reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint64_t));
  summed.sum = digests.sum(bytes, place, circumstances, [&](uint64_t word, size_t offset) {
    summed.asked.push_back(offset / sizeof word);
    return StructDigests::WordDigest{mix(word + circumstances, offset), word % 2 == 0};
  });
  return summed;
}

TEST_CASE("the digest of a struct does not depend on those before it") {
  std::mt19937_64 random(1);
  std::vector<std::vector<uint64_t>> structs;
  for (const size_t words : {0, 1, 31, 32, 33, 64, 450}) structs.emplace_back(words);
  StructDigests used;
  size_t wrong = 0;
  for (int round = 0; round < 2000; ++round) {
    std::vector<uint64_t>& words = structs[random() % structs.size()];
    for (size_t changes = random() % 4; changes != 0 && !words.empty(); --changes)
      words[random() % words.size()] = random() % 3;
    const uint64_t place = random() % 2, circumstances = random() % 20 / 19;
    StructDigests fresh;
    wrong += sum_of(used, words, place, circumstances).sum != sum_of(fresh, words, place, circumstances).sum;
  }
  CHECK(wrong == 0);
}

TEST_CASE("only the words of a struct that have changed or are not settled are looked at again") {
  StructDigests digests;
  std::vector<uint64_t> words(70, 2);
  words[40] = 3;
  CHECK(sum_of(digests, words, 1, 1).asked.size() == words.size());
  words[5] = words[69] = 4;
  CHECK(sum_of(digests, words, 1, 1).asked == std::vector<size_t>{5, 40, 69});
  CHECK(sum_of(digests, words, 1, 1).asked == std::vector<size_t>{40});
  CHECK(sum_of(digests, words, 1, 2).asked.size() == words.size());
}

}  // namespace
}  // namespace cudump
