#include "analysis/calls/struct_digests.h"

#include <doctest/doctest.h>

#include <random>

namespace cudump {
namespace {

struct Summed {
  uint64_t sum = 0;
  std::vector<size_t> digested, revisited;  // the indexes of words
};

// A word says itself what is to be done next.
Summed sum_of(StructDigests& digests, const std::vector<uint64_t>& words, uint64_t circumstances) {
  Summed summed;
  const auto digest = [&](uint64_t word, size_t offset) {
    summed.digested.push_back(offset / sizeof word);
    return WordDigest{mix(word + circumstances, offset), static_cast<WordDigest::Next>(word % 3)};
  };
  const auto revisit = [&](uint64_t word, size_t offset) { summed.revisited.push_back(offset / sizeof word); };
  digests.start_launch();
  const std::string_view bytes(reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint64_t));
  summed.sum = digests.sum(bytes, circumstances, digest, revisit);
  return summed;
}

TEST_CASE("the digest of a struct does not depend on those before it") {
  std::mt19937_64 random(1);
  std::vector<std::vector<uint64_t>> structs;
  for (const size_t words : {0, 1, 31, 32, 33, 64, 450}) structs.emplace_back(words);
  StructDigests used;
  size_t wrong = 0;
  for (int round = 0; round < 2000; ++round) {
    std::vector<uint64_t>& words = structs[round / 10 % structs.size()];
    for (size_t changes = random() % 4; changes != 0 && !words.empty(); --changes)
      words[random() % words.size()] = random() % 5;
    const uint64_t circumstances = random() % 20 / 19;
    StructDigests fresh;
    wrong += sum_of(used, words, circumstances).sum != sum_of(fresh, words, circumstances).sum;
  }
  CHECK(wrong == 0);
}

TEST_CASE("only the words of a struct that have changed, or have asked for it, are looked at again") {
  StructDigests digests;
  std::vector<uint64_t> words(70, 3);
  words[10] = words[50] = static_cast<uint64_t>(WordDigest::Next::revisit);
  words[40] = static_cast<uint64_t>(WordDigest::Next::digest);
  CHECK(sum_of(digests, words, 1).digested.size() == words.size());
  words[5] = words[50] = words[69] = 6;
  const Summed second = sum_of(digests, words, 1), third = sum_of(digests, words, 1);
  CHECK(second.digested == std::vector<size_t>{5, 40, 50, 69});
  CHECK(second.revisited == std::vector<size_t>{10});
  CHECK(third.digested == std::vector<size_t>{40});
  CHECK(third.revisited == std::vector<size_t>{10});
  CHECK(sum_of(digests, words, 2).digested.size() == words.size());
}

}  // namespace
}  // namespace cudump
