"""This machine: its platform name and its cores."""

import math
import os
import platform
import re
import sys
from contextlib import suppress
from pathlib import Path

_SYSTEMS = {"darwin": "mac", "win32": "win"}
_ARCHITECTURES = {"amd64": "x86_64", "x64": "x86_64", "arm64": "aarch64"}
# Best first: the instruction sets on which CPU kernels usually dispatch.
_TARGETS = {"AVX512_SKX": "avx512", "AVX2": "avx2", "AVX": "avx", "SVE": "sve", "ASIMD": "neon"}
_CGROUP = Path("/sys/fs/cgroup")
# A container's quota of processor time and its period, under cgroups of version 2 and of version 1.
_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])


def host_platform(target: str | None = None) -> str:
    """`<os>-<arch>-<target>`. The target defaults to the processor's widest vector extension."""
    machine = platform.machine().lower()
    parts = (
        _SYSTEMS.get(sys.platform, sys.platform),
        _ARCHITECTURES.get(machine, machine),
        target or _vector_extension(),
    )
    return "-".join(re.sub(r"[^a-z0-9]+", "_", part.lower()).strip("_") for part in parts)


def usable_cores() -> int:
    """A container sees all its host's cores, though its quota may be worth only a few."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # No such file, or "max" for no quota.
            quota, period = map(int, " ".join((_CGROUP / n).read_text() for n in names).split())
            if quota > 0:
                return min(cores or 1, math.ceil(quota / period))
    return cores or 1


def _vector_extension() -> str:
    from numpy._core._multiarray_umath import __cpu_features__ as present

    return next((name for feature, name in _TARGETS.items() if present.get(feature)), "scalar")
