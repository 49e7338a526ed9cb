#include "trace/data/host_data.h"

#include "trace/format/blobs.h"

namespace cudump {

Piece Piece::of(uint64_t address, std::string_view contents) {
  if (contents.size() <= largest_inline) return {address, contents.size(), std::string(contents), ""};
  return {address, contents.size(), "", content_hash(contents)};
}

void write_pieces(Encoder& out, const std::vector<Piece>& pieces) {
  const auto list = out.open(Kind::list);
  for (const Piece& piece : pieces) {
    const auto triple = out.open(Kind::list);
    out.unsigned_int(piece.address);
    out.unsigned_int(piece.size);
    if (piece.hash.empty())
      out.blob(Kind::bytes, piece.bytes);
    else
      out.text(piece.hash);
    out.close(triple);
  }
  out.close(list);
}

std::vector<Piece> read_pieces(const Value& list) {
  std::vector<Piece> pieces;
  for_each_child(list, [&](const Value& triple) {
    Piece piece{triple.at(0).bits, triple.at(1).bits};
    const Value contents = triple.at(2);
    (contents.kind == Kind::text ? piece.hash : piece.bytes) = contents.body;
    pieces.push_back(std::move(piece));
  });
  return pieces;
}

void HostData::write(Encoder& out, uint64_t id) const {
  out.key("id").unsigned_int(id);
  if (!given.empty()) write_pieces(out.key("given"), given);
  if (!returned.empty()) write_pieces(out.key("returned"), returned);
  if (waited) out.key("waited").boolean(true);
}

std::unordered_map<uint64_t, HostData> HostData::read_all(const Process& process) {
  std::unordered_map<uint64_t, HostData> all;
  for (const std::string& encoded : process.definitions(definition)) {
    const Value map = decode(encoded);
    all[map.find("id").bits] = {read_pieces(map.find("given")), read_pieces(map.find("returned")),
                                map.find("waited").bits != 0};
  }
  return all;
}

}  // namespace cudump
