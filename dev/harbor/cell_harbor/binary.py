"""Finds or builds the cell that goes into a container."""

import functools
import os
import shutil
import subprocess
import threading
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[3]

_GOARCH = {"x86_64": "amd64", "aarch64": "arm64"}
_building = threading.Lock()


def check(given: Path | None) -> None:
    """Raise ValueError unless the given file is a Linux program, or with none, cell can be built."""
    if given is None:
        if not shutil.which("go") or not (CHECKOUT / "go.mod").is_file():
            raise ValueError("building cell needs Go and a checkout; or name a Linux build with --ak binary=PATH")
        return
    try:
        with given.open("rb") as file:
            magic = file.read(4)
    except OSError as error:
        raise ValueError(f"cannot read the binary {given}: {error.strerror}") from error
    if magic != b"\x7fELF":
        raise ValueError(f"{given} is not a Linux program, which the container needs")


def build(machine: str) -> Path:
    """Return the checkout's cell for what `uname -m` printed. The trials of a job share one build."""
    if machine not in _GOARCH:
        raise ValueError(f"cell has no build for the container's processor, {machine}")
    with _building:
        return _build(_GOARCH[machine])


@functools.cache
def _build(goarch: str) -> Path:
    path = CHECKOUT / "dist" / "harbor" / f"cell-linux-{goarch}"
    go = subprocess.run(
        ["go", "build", "-o", path, "./cmd/cell"],
        cwd=CHECKOUT,
        env=os.environ | {"CGO_ENABLED": "0", "GOOS": "linux", "GOARCH": goarch},
        capture_output=True,
        text=True,
        check=False,
    )
    if go.returncode != 0:
        raise RuntimeError(f"cannot build cell: {go.stderr}")
    return path
