"""The columns of analysis/tables/ as Arrow's."""

import ctypes
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO, get_args

from cudump._calls import TableName
from cudump._native import Reader, Request

try:
    import pyarrow
    import pyarrow.parquet
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("tables need pyarrow: pip install pyarrow", name="pyarrow") from error

TABLES: tuple[str, ...] = get_args(TableName)


def _buffer(place: list[int]) -> pyarrow.Buffer:
    """A copy, since the stream's next piece takes its place."""
    return pyarrow.py_buffer(ctypes.string_at(*place))


def _array_of(column: dict[str, Any], rows: int) -> pyarrow.Array:
    buffers = [_buffer(column["presence"]) if column["nullable"] else None, _buffer(column["values"])]
    if column["type"] != "string":
        return pyarrow.Array.from_buffers(pyarrow.type_for_alias(column["type"]), rows, buffers)
    ends = _buffer(column["ends"])
    distinct = pyarrow.Array.from_buffers(pyarrow.string(), ends.size // 4 - 1, [None, ends, _buffer(column["texts"])])
    indexes = pyarrow.Array.from_buffers(pyarrow.int32(), rows, buffers)
    return pyarrow.DictionaryArray.from_arrays(indexes, distinct, safe=False)


def _batch_of(columns: list[dict[str, Any]], rows: int) -> pyarrow.RecordBatch:
    arrays = [_array_of(column, rows) for column in columns]
    fields = [
        pyarrow.field(one["name"], array.type, one["nullable"]) for one, array in zip(columns, arrays, strict=True)
    ]
    return pyarrow.RecordBatch.from_arrays(arrays, schema=pyarrow.schema(fields))


def batches(reader: Reader, request: Request, tables: Sequence[str]) -> Iterator[tuple[str, pyarrow.RecordBatch]]:
    """Each table gets at least one, which may be empty."""
    for table in tables:
        if table not in TABLES:
            raise ValueError(f"there is no table {table!r}: the tables are {', '.join(TABLES)}")
    for item in reader.stream({**request, "table": tables}):
        yield item["table"], _batch_of(item["columns"], item["rows"])


def whole_table(pieces: Iterable[pyarrow.RecordBatch]) -> pyarrow.Table:
    return pyarrow.Table.from_batches(pieces)


def writer_for(file: BinaryIO, schema: pyarrow.Schema) -> pyarrow.parquet.ParquetWriter:
    """Texts repeat, and numbers mostly rise or stay."""
    texts = [field.name for field in schema if pyarrow.types.is_dictionary(field.type)]
    numbers = {field.name: "DELTA_BINARY_PACKED" for field in schema if pyarrow.types.is_integer(field.type)}
    return pyarrow.parquet.ParquetWriter(
        file,
        schema,
        compression="zstd",
        use_dictionary=texts,
        column_encoding=numbers,
        write_statistics=["rank", "seq", "time_ns"],
    )
