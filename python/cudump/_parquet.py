"""`cudump export --format parquet`, which hands its options to main()."""

import argparse
import contextlib
import os
import signal
import sys
import warnings
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from cudump._native import Request, TraceError, TraceWarning
from cudump._run import Process, Run, open

FILTERS = ("only", "skip", "kernel", "thread", "process", "range")


def part_name(process: Process) -> str:
    owner = process.key.rsplit("-", 2)[0] if process.rank is None else f"rank{process.rank}"
    return f"part-{owner}+{process.key}.parquet"


def check_folder(folder: Path, run: Run, tables: tuple[str, ...]) -> None:
    """Other hosts may be writing their parts there. Those of an earlier run would spoil every query."""
    if folder.exists() and (not folder.is_dir() or not set(os.listdir(folder)) <= set(tables)):
        raise TraceError(f"cannot export into {folder}: it is not an empty folder, nor one of tables")
    own = {part_name(process) for process in run.processes}
    owners = {name.partition("+")[0] for name in own}
    for part in folder.glob("*/part-*.parquet"):
        if part.name not in own and part.name.partition("+")[0] in owners:
            raise TraceError(f"cannot export into {folder}: {part} is of another run")


def write_part(run: Run, process: Process, folder: Path, filters: Request) -> None:
    """A part appears whole or not at all. Spark and DuckDB's patterns pass over the unfinished files."""
    from cudump._arrow import TABLES, batches, writer_for

    drafts = {table: folder / table / f".{process.key}.{os.urandom(4).hex()}.draft" for table in TABLES}
    with contextlib.ExitStack() as cleanup:
        for draft in drafts.values():
            draft.parent.mkdir(parents=True, exist_ok=True)
            cleanup.callback(draft.unlink, missing_ok=True)
        # One batch is encoded while the next is read.
        with contextlib.ExitStack() as files, ThreadPoolExecutor(1) as encoder:
            writers = {}
            pending: deque[Future[None]] = deque()
            for table, batch in batches(run._reader, {**filters, "alone": process.key}, TABLES):
                if table not in writers:
                    file = files.enter_context(drafts[table].open("wb"))
                    writers[table] = files.enter_context(writer_for(file, batch.schema))
                if batch.num_rows:
                    pending.append(encoder.submit(writers[table].write_batch, batch))
                if len(pending) > len(TABLES):
                    pending.popleft().result()
            for written in pending:
                written.result()
        for draft in drafts.values():
            draft.replace(draft.with_name(part_name(process)))


def export(options: argparse.Namespace) -> None:
    from cudump._arrow import TABLES

    filters = {name: getattr(options, name) for name in (*FILTERS, "failed")}
    with open(options.trace, rank=options.rank, formatters=options.formatters) as run:
        check_folder(options.output, run, TABLES)
        chosen = [one for one in run.processes if not options.process or one.pid in options.process]
        if not chosen:
            raise TraceError(f"{options.trace} has no {'such ' if options.process else ''}process")
        for process in chosen:
            write_part(run, process, options.output, filters)
        for notice in run.notices:
            print(f"cudump: {notice}", file=sys.stderr)


def main() -> int:
    parser = argparse.ArgumentParser(prog="cudump-parquet", description=__doc__)
    parser.add_argument("trace")
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--rank")
    parser.add_argument("--failed", action="store_true")
    for name in (*FILTERS, "formatters"):
        parser.add_argument(f"--{name}", action="append", type=int if name == "process" else str)
    os.umask(0o077)
    warnings.simplefilter("ignore", TraceWarning)  # They are among the notices.
    try:
        export(parser.parse_args())
    except (TraceError, OSError, ImportError) as error:
        text = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in str(error))
        print(f"cudump: {text}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0
