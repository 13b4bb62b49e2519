"""Run an experiment's jobs in parallel, keep each result as it finishes, and resume from those."""

import json
import platform
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib.metadata import distributions
from itertools import product, starmap
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import pandas as pd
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


class Named(NamedTuple):
    """A run gets the value, and the tables show the name."""

    name: str
    value: Any


def grid(**factors: Any) -> list[Record]:
    """The arguments of a run for each combination. The first factor changes slowest, and a dict names its levels."""
    levels = (list(starmap(Named, f.items())) if isinstance(f, Mapping) else f for f in factors.values())
    return [dict(zip(factors, combination, strict=True)) for combination in product(*levels)]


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

    def run(self, title: str, work: Callable[..., Record], plan: list[Record], *, alone: bool = False) -> pd.DataFrame:
        """A row for each finished call of `work`: its arguments, by name where they have one, and its result.

        Work that times itself runs `alone`.
        """
        self._seeds |= {arguments["seed"] for arguments in plan if "seed" in arguments}
        self._write_manifest()
        # A file's name changes with all that the run holds: the method, its settings, and the case with its functions.
        jobs = [(arguments, self.out / "runs" / f"{fingerprint((work, arguments))[:20]}.json") for arguments in plan]
        calls = [joblib.delayed(_run_and_keep)(work, *job, self._deadline) for job in jobs if not job[1].exists()]
        parallel = joblib.Parallel(1 if alone else self.n_jobs, return_as="generator_unordered", batch_size=1)
        for _ in track(parallel(calls), title, total=len(calls), console=Console(stderr=True)):
            pass
        records = [json.loads(path.read_bytes()) for _, path in jobs if path.exists()]
        self.done, self.planned = self.done + len(records), self.planned + len(jobs)
        return pd.DataFrame(records)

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


def _run_and_keep(work: Callable[..., Record], arguments: Record, path: Path, deadline: float) -> None:
    if time.time() < deadline:
        record = {factor: getattr(level, "name", level) for factor, level in arguments.items()}
        record |= work(**{f: level.value if isinstance(level, Named) else level for f, level in arguments.items()})
        with replacing(path) as file:
            file.write(json.dumps(record, default=lambda value: value.tolist()).encode())
