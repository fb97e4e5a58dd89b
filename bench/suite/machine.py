"""The hardware and the versions, without which a time means little."""

import datetime
import json
import os
import platform
import re
import shutil
from importlib import metadata
from pathlib import Path

from processes import execute

PACKAGES = (
    "scikit-learn-intelex",
    "scikit-learn",
    "numpy",
    "scipy",
    "pandas",
    "pyarrow",
    "statsmodels",
    "skglm",
    "liblinear-multicore",
    "cuml",
    "thundersvm",
)


def usable_devices(programs: Path) -> dict[str, str]:
    devices = json.loads(execute([programs / "gramian", "devices", "--json"]).output)["devices"]
    return {device["name"]: device["description"] for device in devices if device["usable"]}


def output_of(*command: str | Path) -> str:
    return (shutil.which(command[0]) and execute(command).output.strip()) or "unknown"


def describe(programs: Path) -> dict[str, str]:
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [platform.machine()]
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    versions = {found.name.lower().replace("_", "-"): found.version for found in metadata.distributions()}
    commit = output_of("git", "-C", Path(__file__).parent, "describe", "--always", "--dirty")
    return {
        "date": datetime.date.today().isoformat(),
        "processor": f"{names[0]}, {len(os.sched_getaffinity(0))} threads",
        "memory": f"{memory:.0f} GiB",
        "devices": "; ".join(f"{name} ({what})" for name, what in usable_devices(programs).items()),
        "load average at the start": f"{os.getloadavg()[0]:.1f}",
        "system": platform.freedesktop_os_release()["PRETTY_NAME"],
        "version": f"{output_of(programs / 'gramian', '--version')}, commit {commit}",
        "LIBSVM": output_of("dpkg-query", "--show", "--showformat=${Version}", "libsvm-tools"),
        "Python": platform.python_version(),
        "peers": ", ".join(f"{name} {versions[name]}" for name in PACKAGES if name in versions),
    }
