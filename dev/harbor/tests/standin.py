"""A folder that stands in for a task's container: `harbor run -e tests.standin:Folder --ek parent=DIR`.

It confines nothing. The container's well-known paths are moved into the folder, in every command and transfer.
"""

import asyncio
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any, override

from harbor.environments.base import BaseEnvironment, ExecResult

MOVED = re.compile(r"(?<![\w./-])/(?=(app|logs|tests|installed-agent|etc/ssl|etc/pki)\b)")


class Folder(BaseEnvironment):
    """Lists in commands.log, inside the folder, what Docker would have had on its command line."""

    def __init__(self, *args: Any, parent: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.root = Path(parent, self.environment_name)

    def _moved(self, text: str) -> str:
        return MOVED.sub(f"{self.root}/", text)

    @staticmethod
    @override
    def type() -> str:
        return "folder"

    @override
    def _validate_definition(self) -> None:
        """Any task will do, since no image is built."""

    @override
    async def start(self, force_build: bool) -> None:
        for folder in ("app", "logs/agent", "logs/verifier", "logs/artifacts"):
            (self.root / folder).mkdir(parents=True)

    @override
    async def stop(self, delete: bool) -> None:
        """The folder stays, for the test to look at."""

    @override
    async def upload_file(self, source_path: Path | str, target_path: str) -> None:
        shutil.copyfile(source_path, self._moved(target_path))

    @override
    async def upload_dir(self, source_dir: Path | str, target_dir: str) -> None:
        shutil.copytree(source_dir, self._moved(target_dir), dirs_exist_ok=True)

    @override
    async def download_file(self, source_path: str, target_path: Path | str) -> None:
        shutil.copyfile(self._moved(source_path), target_path)

    @override
    async def download_dir(self, source_dir: str, target_dir: Path | str) -> None:
        shutil.copytree(self._moved(source_dir), target_dir, dirs_exist_ok=True)

    @override
    async def exec(
        self,
        command: str,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        timeout_sec: int | None = None,
        user: str | int | None = None,
    ) -> ExecResult:
        """As with `docker exec`, the host's variables stay out, and a command outlives a cancelled wait."""
        env = self._merge_env(env) or {}
        with (self.root / "commands.log").open("a") as log:
            print(env, command, file=log)
        done = await asyncio.to_thread(
            subprocess.run,
            ["bash", "-c", self._moved(command)],
            cwd=self._moved(cwd or "/app"),
            env={"PATH": os.environ["PATH"], "HOME": str(self.root / "root")} | env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout_sec,
            check=False,
        )
        return ExecResult(stdout=done.stdout, stderr=done.stderr, return_code=done.returncode)
