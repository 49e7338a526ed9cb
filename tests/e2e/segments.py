"""How a trace is stored, for the tests that harm one or look inside it. See trace/format/segment.h."""

import contextlib
import ctypes
import io
import struct
from dataclasses import dataclass
from pathlib import Path

DEFINITIONS_LANE, GPU_LANE, INDEX_LANE, END_LANE = 0, 2**32 - 1, 2**32 - 2, 2**32 - 3
SEGMENT_HEADER_SIZE = 40
BLOCK_HEADER = struct.Struct("<4s4I28x")


@dataclass(frozen=True)
class Block:
    segment: Path
    start: int
    end: int
    lane: int
    number: int
    records: int

    @property
    def frame_start(self):
        return self.start + BLOCK_HEADER.size


def call_segments(folder="trace"):
    return sorted(Path(folder).glob("process-*/calls.*"))


def definition_segments(folder="trace"):
    return sorted(Path(folder).glob("process-*/definitions.*"))


def buffers(folder="trace"):
    """What is not packed yet. `cudump run` leaves none."""
    return sorted(Path(folder).glob("process-*/buffer"))


def size_of(paths):
    return sum(path.stat().st_size for path in paths if path.is_file())


def blocks_in(segment):
    data = segment.read_bytes()
    found = []
    start = SEGMENT_HEADER_SIZE
    while start < len(data):
        magic, size, lane, number, records = BLOCK_HEADER.unpack_from(data, start)
        assert magic == b"\xcbLK2"
        found.append(Block(segment, start, start + BLOCK_HEADER.size + size, lane, number, records))
        start = found[-1].end
    return found


def blocks_of(lane, folder="trace"):
    """In the lane's order, whichever segments hold them."""
    blocks = [block for segment in definition_segments(folder) + call_segments(folder) for block in blocks_in(segment)]
    return sorted((block for block in blocks if block.lane == lane), key=lambda block: block.number)


def lanes_of_calls(folder="trace"):
    assert buffers(folder) == []
    return {block.lane for segment in call_segments(folder) for block in blocks_in(segment)} - {GPU_LANE, INDEX_LANE}


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :]


def _unpack(block):
    zstd = ctypes.CDLL("libzstd.so.1")
    frame = block.segment.read_bytes()[block.frame_start : block.end]
    room = ctypes.create_string_buffer(1 << 22)
    size = zstd.ZSTD_decompress(room, ctypes.c_size_t(len(room)), frame, ctypes.c_size_t(len(frame)))
    assert size > 0
    return io.BytesIO(room.raw[:size])


def _number(column):
    (byte,) = column.read(1)
    return byte if byte < 0x80 else byte - 0x80 | _number(column) << 7


def _changed(earlier, masks, changes):
    words = [earlier[at : at + 4] for at in range(0, len(earlier), 4)]
    mask = int.from_bytes(masks.read((len(words) + 7) // 8), "little")
    return b"".join(changes.read(len(word)) if mask >> index & 1 else word for index, word in enumerate(words))


def _bodies(block):
    """One for each record, though a block stores equal ones once. The reverse of trace/write/pack_block.cpp."""
    packed = _unpack(block)
    lengths = [_number(packed) for _ in range(9)]
    order, _, _, _, sizes, masks, changes, new_bodies, _ = (io.BytesIO(packed.read(length)) for length in lengths)
    distinct = []
    for _ in range(block.records):
        known = _number(order)
        if not known:
            back = _number(sizes)
            distinct.append(_changed(distinct[-back], masks, changes) if back else new_bodies.read(_number(sizes)))
        yield distinct[known - 1 if known else -1]


def count_definitions(kind, folder="trace"):
    """How often each process has defined a thing of that kind."""
    mark = b"define" + bytes([16 << 3 | 1, len(kind)]) + kind.encode()
    counts = {}
    for block in blocks_of(DEFINITIONS_LANE, folder):
        process = block.segment.parent
        counts[process] = counts.get(process, 0) + sum(mark in body for body in _bodies(block))
    return list(counts.values())


@contextlib.contextmanager
def damaged(file, harm):
    """For the block, the file is gone, is cut in the middle, or has one bit flipped there."""
    whole = file.read_bytes()
    middle = len(whole) // 2
    file.write_bytes(whole[:middle] + (bytes([whole[middle] ^ 1]) + whole[middle + 1 :] if harm == "flip" else b""))
    if harm == "delete":
        file.unlink()
    yield
    file.write_bytes(whole)
