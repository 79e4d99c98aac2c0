"""How many cores this process may use."""

import math
import os
from pathlib import Path

# A container's limit: its microseconds in each period, or "max", and the period's length.
_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def usable_cores() -> int:
    if not hasattr(os, "sched_getaffinity"):
        return os.cpu_count() or 1
    cores = len(os.sched_getaffinity(0))
    quota, period = _QUOTA.read_text().split() if _QUOTA.is_file() else ("max", "")
    return cores if quota == "max" else min(cores, math.ceil(int(quota) / int(period)))
