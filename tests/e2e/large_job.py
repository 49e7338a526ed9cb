"""A job of 64 simulated ranks, and the manual's queries that find its two odd ones."""

import re
from concurrent.futures import ThreadPoolExecutor

from helpers import SOURCE
from jobs import on_host, run_rank, torchrun

RANKS, SLOW_RANK, ODD_RANK = 64, 41, 23
SLOWEST, ANOTHER_KERNEL = re.findall(
    r"^```sql\n(.*?)^```", (SOURCE / "docs/tables.md").read_text(), re.DOTALL | re.MULTILINE
)[:2]


def record_job():
    def start(rank):
        kernel = {"KERNEL": "other_step"} if rank == ODD_RANK else {}
        run_rank(torchrun(rank, RANKS) | on_host(f"node{rank // 8}") | kernel, *(["slow"] if rank == SLOW_RANK else []))

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(start, range(RANKS)))
