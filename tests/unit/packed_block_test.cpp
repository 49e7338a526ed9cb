#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "trace/read/format_2/unpack_block.h"
#include "trace/write/pack_block.h"

using namespace cudump;

namespace {

std::string chunk_of(const std::vector<std::string>& definitions) {
  std::string records;
  for (const std::string& body : definitions) {
    const RecordHead head{RecordKind::definition, 0, 0, static_cast<uint32_t>(body.size()), 1};
    records.append(reinterpret_cast<const char*>(&head), sizeof head).append(body);
    records.resize((records.size() + 3) / 4 * 4);
  }
  return records;
}

// Each is the last of its size with a few bytes changed, or none. The sizes lie around those of words and masks.
std::vector<std::string> similar_bodies(std::mt19937& random) {
  std::vector<std::string> latest, bodies;
  for (const size_t size : {1, 7, 32, 33, 255, 256, 257, 258, 512, 515, 3330}) latest.emplace_back(size, 'x');
  while (bodies.size() < 2000) {
    std::string& body = latest[random() % latest.size()];
    if (random() % 4 == 0)
      for (const size_t place : {size_t{0}, random() % body.size(), body.size() - 1})
        body[place] = static_cast<char>(body[place] ^ random() % 2);
    bodies.push_back(random() % 2 == 0 || bodies.empty() ? body : bodies[random() % bodies.size() / 50]);
  }
  return bodies;
}

Result<Block> unpack_columns(std::string_view calls, std::string_view sizes, std::string_view masks,
                             std::string_view changes, std::string_view new_bodies) {
  const std::string zeros(calls.size(), '\0');
  std::string lengths, columns;
  for (const std::string_view column :
       std::initializer_list<std::string_view>{calls, zeros, zeros, zeros, sizes, masks, changes, new_bodies, ""}) {
    lengths += static_cast<char>(column.size());
    columns += column;
  }
  return unpack_block({.calls = static_cast<uint32_t>(calls.size())}, FileBytes::owning(lengths + columns));
}

}  // namespace

TEST_CASE("the bodies of a packed block come back whole, in whatever order they are asked for") {
  std::mt19937 random(1);
  const std::vector<std::string> bodies = similar_bodies(random);
  const std::string packed = ChunkPacker().pack(chunk_of(bodies), {});
  std::vector<size_t> order(bodies.size());
  std::iota(order.begin(), order.end(), 0);
  for (int round = 0; round < 4; ++round) {
    Result<Block> block = unpack_block(load<BlockHeader>(packed.data()),
                                       prepare_decompression({packed.substr(sizeof(BlockHeader))})->run().value());
    REQUIRE(block.has_value());
    REQUIRE(block->calls.size() == bodies.size());
    CHECK(std::ranges::any_of(block->bodies, &Block::Body::is_partial));
    for (const size_t call : order) {
      const uint32_t index = block->calls[call];
      CHECK(block->body(index).substr(0, sizeof(BodyHead)) == bodies[call].substr(0, sizeof(BodyHead)));
      CHECK(block->whole_body(index) == bodies[call]);
    }
    std::ranges::shuffle(order, random);
  }
}

TEST_CASE("a packed block is refused if its changes do not fit its bodies") {
  using namespace std::string_view_literals;
  const auto unpack = [](std::string_view masks, std::string_view changes) {
    return unpack_columns("\0\0"sv, "\0\6\1"sv, masks, changes, "abcdef");
  };
  CHECK(unpack("\2", "EF").value().body(1) == "abcdEF");
  CHECK(!unpack("\2", "E").has_value());
  CHECK(!unpack("\4", "GHIJ").has_value());
  CHECK(!unpack("", "").has_value());
}

TEST_CASE("a packed block is refused if a call has a body that is yet to come") {
  using namespace std::string_view_literals;
  constexpr size_t count = 20;
  for (size_t place = 1; place < count; ++place) {
    std::string calls(count, '\1');
    calls[0] = calls[place] = 0;
    CHECK(unpack_columns(calls, "\0\1\0\1"sv, "", "", "ab").value().calls[place] == 1);
    calls[place] = 2;
    CHECK(!unpack_columns(calls, "\0\1\0\1"sv, "", "", "ab").has_value());
  }
}
