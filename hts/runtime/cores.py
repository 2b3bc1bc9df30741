"""How many cores this process may use."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def available_cores(cgroups: Path = Path("/sys/fs/cgroup"), membership: Path = Path("/proc/self/cgroup")) -> int:
    """Those that it may run on, or fewer if a container's CPU quota says so."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *(max(1, math.ceil(quota)) for quota in _quotas(cgroups, membership))])


def _quotas(cgroups: Path, membership: Path) -> Iterator[float]:
    """In cores, of this process's control group and those above it, under either version of Linux's cgroups."""
    groups = [Path()]
    with suppress(OSError):
        rows = (row.split(":", 2) for row in membership.read_text().splitlines())
        groups += [Path(group.lstrip("/")) for _, kinds, group in rows if not kinds or "cpu" in kinds.split(",")]
    for group in {above for own in groups for above in (own, *own.parents)}:
        with suppress(OSError, ValueError):  # The quota is "max" where there is none.
            quota, period = (cgroups / group / "cpu.max").read_text().split()
            yield int(quota) / int(period)
        with suppress(OSError, ValueError):
            limit, span = (int((cgroups / "cpu" / group / f"cpu.cfs_{x}_us").read_text()) for x in ("quota", "period"))
            if limit > 0:
                yield limit / span
