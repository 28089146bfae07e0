"""Times commands in fresh processes.

A child's peak memory starts at its parent's, so this process stays small: making inputs and
judging outputs happen in children too.
"""

import json
import os
import statistics
import subprocess
import sys
import sysconfig
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch_mlir_static.support import interpreter

Command = Sequence[str | Path]

OURS = "torch-mlir-static"
MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Contender:
    name: str
    commands: Sequence[Command]
    """They run one after the other, and leave `output`."""
    output: Path
    output_type: str = "torch"
    fallback: Command = ()
    """After a failure, writes `output` as torch IR, so that its dynamic values can be counted."""
    times_itself: bool = False
    """Whether the last line that the last command prints is the seconds that count."""


@dataclass(frozen=True)
class Result:
    work: str
    name: str
    seconds: float
    peak_bytes: int
    dynamic_values: int | None
    verdict: str
    finished: bool

    @property
    def is_good(self) -> bool:
        return self.finished and not self.verdict.startswith("no:")


def task(module: str, name: str, *arguments: object) -> Command:
    """The command that calls a function of one of this package's modules, with text arguments."""
    code = f"from benchmark.{module} import {name}; {name}(*sys.argv[1:])"
    return [*interpreter.command(code), *map(str, arguments)]


def script(name: str) -> Path:
    """A command of the environment that we run in."""
    return Path(sysconfig.get_path("scripts"), name)


@dataclass(frozen=True)
class Bench:
    folder: Path
    repeats: int
    is_small: bool

    @property
    def size(self) -> str:
        """`is_small`, for a task."""
        return "small" if self.is_small else "full"

    def make(self, maker: str, suffix: str, *arguments: object) -> Path:
        """The input that `inputs.<maker>` writes, with its reference beside it. Kept once made."""
        home = self.folder / "-".join(map(str, (maker, *arguments)))
        path, done = home / f"input{suffix}", home / "complete"
        if not done.exists():
            _progress(f"making {home.name}")
            home.mkdir(parents=True, exist_ok=True)
            self.ask(task("inputs", maker, path, *arguments))
            done.touch()
        return path

    def compare(
        self, work: str, contenders: Sequence[Contender], reference: Path | None, rounds: int = 1
    ) -> list[Result]:
        """Run the contenders in turns. Time is the median run's, and memory the largest."""
        runs: list[list[_Run]] = [[] for _ in contenders]
        for _ in range(self.repeats * rounds):
            for contender, done in zip(contenders, runs, strict=True):
                if not done:
                    _progress(f"{work}: {contender.name}")
                if not done or not done[-1].error:
                    done.append(self._run(contender))
        return [
            self._judge(work, contender, done, reference)
            for contender, done in zip(contenders, runs, strict=True)
        ]

    def medians(self, commands: Sequence[Command]) -> list[dict[str, float]]:
        """Run `commands` in turns, and give the median of each figure that each one prints."""
        rounds = [list(map(self.ask, commands)) for _ in range(self.repeats)]
        return [
            {key: statistics.median(run[key] for run in runs) for key in runs[0]}
            for runs in zip(*rounds, strict=True)
        ]

    def ask(self, command: Command) -> Any:
        """Run a step that must succeed, and give the JSON that it prints, if any."""
        done = subprocess.run(command, env=_environment(), capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"{done.stderr}\nfailed: {' '.join(map(str, command))}")
        last = done.stdout.strip().rpartition("\n")[2]
        return json.loads(last) if last.startswith("{") else None

    def _run(self, contender: Contender) -> "_Run":
        contender.output.unlink(missing_ok=True)
        log = contender.output.with_suffix(".log")
        seconds, peak = 0.0, 0
        for command in contender.commands:
            with log.with_suffix(".out").open("w+") as out, log.open("w") as err:
                started = time.perf_counter()
                child = subprocess.Popen(command, env=_environment(), stdout=out, stderr=err)
                _, status, usage = os.wait4(child.pid, 0)
                seconds += time.perf_counter() - started
                child.returncode = os.waitstatus_to_exitcode(status)
            peak = max(peak, usage.ru_maxrss * MAXRSS_UNIT)
            if child.returncode:
                _progress(f"{contender.name} failed; see {log}")
                return _Run(seconds, peak, f"{Path(command[0]).name} fails")
        if contender.times_itself:
            seconds = float(log.with_suffix(".out").read_text().split()[-1])
        return _Run(seconds, peak)

    def _judge(
        self, work: str, contender: Contender, runs: "list[_Run]", reference: Path | None
    ) -> Result:
        output, error = contender.output, runs[-1].error
        if error and contender.fallback:
            subprocess.run(contender.fallback, capture_output=True)
        found = {"dynamic_values": None, "verdict": "no: there is no output"}
        if output.exists():
            against = () if error or reference is None else (contender.output_type, reference)
            found = self.ask(task("judge", "judge", output, *against))
            output.unlink()
        return Result(
            work,
            contender.name,
            statistics.median(run.seconds for run in runs),
            max(run.peak_bytes for run in runs),
            None if found["dynamic_values"] is None else int(found["dynamic_values"]),
            f"no: {error}" if error else str(found["verdict"]),
            finished=not error,
        )


@dataclass(frozen=True)
class _Run:
    seconds: float
    peak_bytes: int
    error: str = ""


def _environment() -> dict[str, str]:
    tools = str(Path(__file__).resolve().parents[1])
    paths = filter(None, [tools, os.environ.get("PYTHONPATH")])
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(paths)}
    # The peers' modules were compiled when pip installed them; a checkout's are on first use.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    return environment


def _progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
