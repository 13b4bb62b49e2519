"""Run an experiment's jobs in parallel, keep each result as it finishes, and resume from those."""

import json
import platform
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import joblib
from rich.console import Console
from rich.progress import track

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.study.fingerprint import fingerprint, package_digest
from desdeo_lemoo.system.files import replacing

_PACKAGES = {
    "desdeo-lemoo", "desdeo", "desdeo-emo", "desdeo-problem", "desdeo-tools",
    "numpy", "scipy", "scikit-learn", "imodels", "moocore", "cma", "pymoo",
}  # fmt: skip

Record = dict[str, Any]


@dataclass(frozen=True)
class Job:
    key: Record
    """What names this job in the tables, as JSON types."""
    run: Callable[[], Record]

    @property
    def file_name(self) -> str:
        """It changes with all that `run` holds: the method, its settings, and the case with its functions."""
        return fingerprint((json.dumps(self.key, sort_keys=True), self.run))[:20] + ".json"


@dataclass
class Runner:
    """`minutes` ends the study early: jobs that have not started by then are left for a later call."""

    out: Path
    n_jobs: int = -1
    minutes: float | None = None
    done: int = field(default=0, init=False)
    planned: int = field(default=0, init=False)

    def __post_init__(self) -> None:
        self.out = Path(self.out)
        self._deadline = time.time() + 60 * self.minutes if self.minutes is not None else float("inf")
        self._seeds: set[int] = set()

    def run(self, title: str, jobs: Sequence[Job], *, alone: bool = False) -> list[Record]:
        """Each finished job's key and result, in the order given. Jobs that time themselves run `alone`."""
        self._seeds |= {job.key["seed"] for job in jobs if "seed" in job.key}
        self._write_manifest()
        paths = [self.out / "runs" / job.file_name for job in jobs]
        waiting = [(job, path) for job, path in zip(jobs, paths, strict=True) if not path.exists()]

        calls = (joblib.delayed(_run_and_keep)(job, path, self._deadline) for job, path in waiting)
        parallel = joblib.Parallel(1 if alone else self.n_jobs, return_as="generator_unordered", batch_size=1)
        console = Console(stderr=True)
        for _ in track(parallel(calls), title, total=len(waiting), console=console):
            pass
        records = [json.loads(path.read_bytes()) for path in paths if path.exists()]
        self.done, self.planned = self.done + len(records), self.planned + len(jobs)
        return records

    def _write_manifest(self) -> None:
        found = {d.name.lower().replace("_", "-"): d.version for d in distributions() if d.name}
        versions = {"python": platform.python_version()} | {n: found[n] for n in sorted(_PACKAGES & found.keys())}
        versions["desdeo-lemoo source"] = package_digest()
        path = self.out / "manifest.json"
        if path.exists():
            stored = json.loads(path.read_bytes()).get("versions", {})
            if changed := [name for name in versions | stored if stored.get(name) != versions.get(name)]:
                raise InputError(
                    f"{self.out} holds results from other versions of {', '.join(changed)}. Choose a new folder."
                )
        elif self.out.exists() and any(self.out.iterdir()):
            raise InputError(f"{self.out} is not empty and holds no study. Choose a new folder.")
        (self.out / "runs").mkdir(parents=True, exist_ok=True)
        manifest = {"versions": versions, "machine": platform.machine(), "cores": joblib.cpu_count()}
        with replacing(path) as file:
            file.write(json.dumps(manifest | {"seeds": sorted(self._seeds)}, indent=1).encode())


def _run_and_keep(job: Job, path: Path, deadline: float) -> None:
    if time.time() < deadline:
        record = job.key | job.run()
        with replacing(path) as file:
            file.write(json.dumps(record, default=lambda value: value.tolist()).encode())
