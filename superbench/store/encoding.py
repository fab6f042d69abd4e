"""Rows and records as bytes. Each piece carries its format's number, and a checksum of itself."""

import hashlib
import json
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from superbench.errors import InputError
from superbench.store.schema import FORMAT, FORMAT_KEY, GRID_SCORES, RUNS_KEY, TIMES, Record, score_columns

# The checksum is the SHA-256 of the content as it is with zeros in the checksum's place.
_MARK, _BLANK = b"superbench-sha256:", b"0" * 64
_STAMP = {FORMAT_KEY: FORMAT, "checksum": (_MARK + _BLANK).decode()}


class Damaged(InputError):
    """A file of results is not as it was written."""

    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(f"{path} is damaged, or holds no superbench results ({cause})")
        self.path = path


def _checksum(content: bytes) -> tuple[bytes, int]:
    """The right checksum, and where it starts. The content may be large, and is not copied."""
    start = content.rindex(_MARK) + len(_MARK)
    digest = hashlib.sha256(memoryview(content)[:start])
    digest.update(_BLANK + content[start + len(_BLANK) :])
    return digest.hexdigest().encode(), start


def _sealed(content: bytes) -> bytes:
    checksum, start = _checksum(content)
    return content[:start] + checksum + content[start + len(checksum) :]


def _has_checksum(content: bytes) -> bool:
    return content.rfind(_MARK) >= 0  # It is near the end.


def _check_sum(content: bytes, path: Path) -> None:
    if _has_checksum(content) and not content.startswith(*_checksum(content)):
        raise Damaged(path, "its checksum does not match")


def _checked_format(stated: object, content: bytes, path: Path) -> int:
    if not str(stated).isdecimal() or (version := int(str(stated))) < 1:
        raise Damaged(path, "it states no format")
    if version > FORMAT:
        raise InputError(
            f"{path} is in results format {version}; this superbench reads up to {FORMAT}. Upgrade it"
        )
    if version > 1 and not _has_checksum(content):
        raise Damaged(path, "it has no checksum")
    return version


def encode_line(values: dict[str, Any]) -> bytes:
    """A row or a record as one line of JSON."""
    return _sealed(json.dumps(values | _STAMP, default=str).encode()) + b"\n"


def decode_line(line: bytes, path: Path) -> tuple[dict[str, Any], int]:
    """The row or record, and its format. Format 1 states no number in its rows."""
    _check_sum(line := line.rstrip(), path)
    try:
        values = dict(json.loads(line))
    except (ValueError, TypeError) as error:
        raise Damaged(path, error) from error
    values.pop("checksum", None)
    return values, _checked_format(values.pop(FORMAT_KEY, 1), line, path)


def encode_table(table: pa.Table, records: list[Record] | None = None) -> bytes:
    """A Parquet file. With records it is a snapshot, and is packed more tightly."""
    # Scores that were rounded repeat, and then a dictionary packs them best.
    varied = [
        name
        for name in (*score_columns(table.column_names), *GRID_SCORES, *TIMES)
        if len(table[name].unique()) > len(table) / 2
    ]
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(
        sink,
        table.schema,
        compression="zstd",
        compression_level=1 if records is None else 15,
        use_dictionary=[name for name in table.column_names if name not in varied],
        use_byte_stream_split=varied,
        write_statistics=False,
        store_schema=False,
    ) as writer:
        writer.write_table(table)
        stamp = {key: str(value) for key, value in _STAMP.items()}
        writer.add_key_value_metadata({RUNS_KEY: json.dumps(records or [])} | stamp)
    return _sealed(sink.getvalue().to_pybytes())


def decode_table(path: Path) -> tuple[pa.Table, list[Record], int]:
    """The rows of a Parquet file, the records in it, and its format."""
    _check_sum(content := path.read_bytes(), path)
    try:
        with pq.ParquetFile(pa.BufferReader(content), binary_type=pa.large_binary()) as parquet:
            metadata = parquet.metadata.metadata or {}
            version = _checked_format(metadata.get(FORMAT_KEY.encode(), b"").decode(), content, path)
            records = json.loads(metadata.get(RUNS_KEY.encode(), b"[]"))
            return parquet.read().replace_schema_metadata(), records, version
    except (pa.ArrowException, OSError, UnicodeError, json.JSONDecodeError) as error:
        raise Damaged(path, "it is no whole Parquet file") from error
