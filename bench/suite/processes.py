"""Each measurement runs in a process of its own, which gives it a peak memory of its own."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from timings import Timing, turns

# Set for an older library, these slow a current OpenBLAS.
HARMFUL_VARIABLES = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


class Finished(NamedTuple):
    status: int
    output: str
    errors: str
    seconds: float

    @property
    def complaint(self) -> str:
        return f"status {self.status}: {(self.errors.strip().splitlines() or ['no message'])[-1]}"


def execute(command: Sequence[object]) -> Finished:
    """Runs it to its end, then ends whatever it left behind. Files take the output: an orphan would hold a pipe."""
    environment = {name: value for name, value in os.environ.items() if name not in HARMFUL_VARIABLES}
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(words, stdout=output, stderr=errors, env=environment, start_new_session=True)
        try:
            status = process.wait()
            seconds = time.perf_counter() - start
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)
        output.seek(0)
        errors.seek(0)
        return Finished(status, output.read(), errors.read(), seconds)


@contextlib.contextmanager
def busy_cores() -> Iterator[None]:
    """A process spins for each core. It also ends by itself if this one dies."""
    spin = f"import os\nwhile os.getppid() == {os.getpid()}: sum(range(100_000))"
    spinners = [subprocess.Popen([sys.executable, "-c", spin]) for _ in os.sched_getaffinity(0)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def time_program(
    side: str, command: Sequence[object], budget: float, read: Callable[[Timing, Finished], None]
) -> Timing:
    """Repeats a program. `read` adds each run to the timing.

    GNU time measures the memory, since the kernel would count ours in the peak of a child of ours.
    """
    timing = Timing(side)
    with tempfile.NamedTemporaryFile("r") as peak:
        for _ in turns(budget):
            finished = execute(["time", "--format=%M", f"--output={peak.name}", *command])
            if finished.status != 0:
                return Timing(side, note=finished.complaint, failed=True)
            timing.peak_mib = max(timing.peak_mib or 0, int(Path(peak.name).read_text()) / 1024)
            read(timing, finished)
    return timing


def time_peer(
    side: str, task: str, data: object, budget: float, limits: dict[str, float], workload: str = ""
) -> list[Timing]:
    """A timing for each stage that `limits` names, in its order. A call is cut off at its limit, unless that is 0."""
    request = {"side": side, "task": task, "data": str(data), "budget": budget, "limits": limits, "workload": workload}
    finished = execute([sys.executable, Path(__file__).with_name("peer_process.py"), json.dumps(request)])
    found: dict[str, dict[str, Any]] = {stage: {} for stage in limits}
    for line in finished.output.splitlines():
        if line.startswith('{"stage"'):
            fields = json.loads(line)
            found[fields.pop("stage")].update(fields)

    timings = [Timing(side, **fields) for fields in found.values()]
    if finished.status == -signal.SIGALRM:
        unfinished = [(stage, timing) for stage, timing in zip(limits, timings) if not timing.seconds]
        for stage, timing in unfinished:
            first = unfinished[0][0]
            timing.note = f"cut off at {limits[stage]:.3g} s" if stage == first else f"its {first} was cut off"
    elif finished.status != 0:
        return [Timing(side, note=finished.complaint, failed=True) for _ in limits]
    return timings
