"""Installs cell in a task's container, runs it, and collects its trajectory."""

import asyncio
import json
import os
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, override

import certifi
from harbor.agents.agent_auth_resolution import ModelConnectionSpec, ResolvedModelConnection, require_model_api_key
from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.installed import base
from harbor.agents.options import Cli, InstalledAgentOptions
from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.models.agent.context import AgentContext
from harbor.models.model_api_format import ModelApiFormat
from pydantic import Field

from cell_harbor import binary, events

# In the container. The data folder holds the key, and so is not among the logs, which Harbor copies out.
BINARY = "/installed-agent/cell"
CERTIFICATES = "/installed-agent/certificates"
DATA = "/installed-agent/data"

EVENTS = "cell.jsonl"

# A waiting job (3) and a stall or a limit (4) are the agent's own outcome, for the task's tests to judge.
FINISHED = (0, 3, 4)

API_STYLES = {
    ModelApiFormat.OPENAI_CHAT_COMPLETIONS: "openai-chat",
    ModelApiFormat.OPENAI_RESPONSES: "openai-responses",
    ModelApiFormat.ANTHROPIC_MESSAGES: "anthropic",
}


class Options(InstalledAgentOptions):
    """What `--ak NAME=VALUE` may set."""

    binary: Path | None = Field(default=None, description="A Linux build of cell. By default the checkout is built.")
    version: None = Field(default=None, description="Not supported: give the binary of that version.")
    reasoning_effort: Annotated[
        Literal["auto", "off", "low", "med", "medium", "high", "max"] | None, Cli("--think")
    ] = Field(default=None, description="cell's think level.")
    max_cost: Annotated[float | None, Cli("--max-cost")] = Field(
        default=None, gt=0, description="The most US dollars for a trial."
    )
    max_rounds: Annotated[int | None, Cli("--max-rounds")] = Field(
        default=None, gt=0, description="The most rounds for a trial."
    )


class Cell(base.BaseInstalledAgent):
    """cell, with every approval granted: the container is what confines it."""

    capabilities = AgentCapabilities(atif=True, base_url=True, native_config=True, reasoning_effort=True)
    options_model = Options
    options: Options

    MODEL_CONNECTION = ModelConnectionSpec(supported_api_formats=list(API_STYLES))
    ERROR_PATTERNS: ClassVar[list[base.ErrorPattern]] = [
        *base.BaseInstalledAgent.ERROR_PATTERNS,
        base.ErrorPattern(r"HTTP 40[13]\b", base.AgentAuthenticationError),
        base.ErrorPattern(r"HTTP 404\b", base.ModelNotFoundError),
        base.ErrorPattern(r"HTTP 429\b", base.ApiRateLimitError),
        base.ErrorPattern(r"HTTP 500\b", base.ApiInternalServerError),
        base.ErrorPattern(r"HTTP 5(0[234]|29)\b", base.ApiOverloadedError),
    ]

    _variables: tuple[str, ...] = (f"CELL_HOME={DATA}",)

    @staticmethod
    @override
    def name() -> str:
        return "cell"

    @classmethod
    @override
    def preflight(cls, kwargs: dict[str, Any] | None = None, env: Mapping[str, str] | None = None) -> None:
        options = cls.parse_options(kwargs, env)
        if isinstance(options, Options) and not options.skip_install:
            binary.check(options.binary)

    @classmethod
    @override
    def check_model_credentials(
        cls,
        connection: ResolvedModelConnection,
        *,
        kwargs: dict[str, Any],
        env: Mapping[str, str],
        explicit_env: Mapping[str, str] | None = None,
    ) -> None:
        if not connection.model_id:
            raise ValueError("cell needs a model: give -m PROVIDER/MODEL")
        if not connection.user_supplied_base_url:  # a server of one's own may need no key
            require_model_api_key(connection, cls.name())

    @override
    def get_version_command(self) -> str:
        return f"{BINARY} --version"

    @override
    def parse_version(self, stdout: str) -> str:
        return stdout.strip().removeprefix("cell ")

    @override
    async def install(self, environment: BaseEnvironment) -> None:
        source = self.options.binary
        if source is None:
            machine = await self.exec_as_root(environment, "uname -m")
            source = await asyncio.to_thread(binary.build, machine.stdout.strip())
        await environment.upload_file(source.resolve(), BINARY)
        await self.exec_as_root(environment, f"chmod 755 {BINARY} && {BINARY} --version")

    @override
    async def configure(self, environment: BaseEnvironment) -> None:
        user = await self.exec_as_agent(environment, "id -u")
        await self.exec_as_root(environment, f"mkdir -p -m 700 {DATA} && chown {int(user.stdout)} {DATA}")
        config = self.config_source
        if config is not None:
            text = config.read_text(encoding="utf-8") if isinstance(config, Path) else json.dumps(config)
            await self._put(environment, "config.json", text)
        await self._bring_certificates(environment)
        await self._set_provider(environment)

    async def _bring_certificates(self, environment: BaseEnvironment) -> None:
        """Let cell verify the model's server in an image with no certificates, or with a private authority."""
        private = os.environ.get("SSL_CERT_FILE")
        found = await environment.exec("[ -s /etc/ssl/certs/ca-certificates.crt ] || [ -s /etc/pki/tls/cert.pem ]")
        if found.return_code == 0 and not private:
            return
        bundle = f"{CERTIFICATES}/bundle.pem"
        await self.exec_as_root(environment, f"mkdir -p -m 755 {CERTIFICATES}")
        source = await asyncio.to_thread(os.path.realpath, private or certifi.where())  # Docker would copy a link
        await environment.upload_file(source, bundle)
        await self.exec_as_root(environment, f"chmod 644 {bundle}")
        # The task's commands inherit this. Unlike SSL_CERT_FILE, it does not hide the authorities that they install.
        self._variables = (*Cell._variables, f"SSL_CERT_DIR=/etc/ssl/certs:{CERTIFICATES}")

    async def _set_provider(self, environment: BaseEnvironment) -> None:
        """Store the model and the key. The key goes as a file: Harbor puts variables on Docker's command line."""
        connection = self.model_connection
        provider = (connection.provider or "custom").removeprefix("amazon-")  # cell knows Bedrock by that name
        flags = ["--provider", provider, "--model", connection.model_id or ""]
        if connection.user_supplied_base_url:
            flags += ["--base", connection.user_supplied_base_url]
        if connection.model_api_format:
            flags += ["--api-style", API_STYLES[connection.model_api_format]]
        if not connection.api_key:
            await self.exec_as_agent(environment, f"{self._cell(*flags)} </dev/null")
            return
        key = await self._put(environment, "key", connection.api_key.strip() + "\n")
        await self.exec_as_agent(environment, f"{{ rm -f {key} && {self._cell(*flags, '--key', '-')}; }} <{key}")

    @override
    @base.with_prompt_template
    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        # On the command line, the instruction could be matched by the model's own `pkill -f`.
        message = await self._put(environment, "instruction", instruction)
        # Some tasks test a server after the agent has exited, hence --keep-all.
        cell = self._cell("--json", "--stdin", "--yes", "--sandbox", "full-access", "--keep-all")
        script = f"echo $$ >{DATA}/pid; exec {cell} {self.compile_cli_flags()}"
        command = f"sh -c {shlex.quote(script)} <{message} >{self._log(EVENTS)} 2>{self._log('cell.log')}"
        self.logger.debug("Running command: %s", command)
        try:
            result = await environment.exec(command)
        except asyncio.CancelledError:
            await self._stop(environment)
            raise
        finally:
            await self._export(environment)
        if result.return_code not in FINISHED:
            why = ExecResult(return_code=result.return_code, stderr=await self._failure(environment))
            raise self._classify_exec_error(command, why)

    async def _stop(self, environment: BaseEnvironment) -> None:
        """End a cell whose time is up. Harbor only stops waiting, so it would go on working during the tests."""
        await self._try(
            environment,
            f'read pid <{DATA}/pid && kill "$pid" && while kill -0 "$pid" 2>/dev/null; do sleep 0.1; done',
        )

    async def _export(self, environment: BaseEnvironment) -> None:
        path = f"{DATA}/run.atif.json"
        export = self._cell("--continue", "-p", f"/export {path}")
        await self._try(environment, f"{export} && cat {path} >{self._log('trajectory.json')}")

    async def _failure(self, environment: BaseEnvironment) -> str:
        """Return cell's own error. Harbor sorts failures by their words, so those of the model must stay out."""
        last = await environment.exec(f"tail -n 1 {self._log(EVENTS)}")
        errors = [event.error for event in events.parse([last.stdout or ""]) if event.type == "end"]
        return errors[0] if errors else "cell ended without a last event; see cell.log"

    @override
    def populate_context_post_run(self, context: AgentContext) -> None:
        path = self.logs_dir / EVENTS
        if path.is_file():
            with path.open("rb") as lines:
                events.summarise(events.parse(lines), context)

    async def _try(self, environment: BaseEnvironment, command: str) -> None:
        """Run a command whose failure must not change the trial's result."""
        try:
            await self.exec_as_agent(environment, command, timeout_sec=60)
        except Exception as error:  # noqa: BLE001 - each kind of environment raises its own
            self.logger.warning("cell: %s", error)

    async def _put(self, environment: BaseEnvironment, name: str, content: str) -> str:
        """Write a file in the data folder, and return its path."""
        path = f"{DATA}/{name}"
        await self._upload_config_text(environment, content=content, remote_path=path, filename=name)
        return path

    def _cell(self, *arguments: str) -> str:
        return shlex.join(["env", *self._variables, BINARY, *arguments])

    def _log(self, name: str) -> str:
        return shlex.quote(str(self.environment_logs_dir / name))
