"""A profile: one login of one agent, with the model that it is held to."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from oddsmith.core.errors import BadInput, quoted, suggest
from oddsmith.settings import CONFIG_NAME, ProfileSettings, Settings

AGENTS = ("codex", "claude", "kimi", "pi")
#: Those whose own web search can be switched on without their other tools.
SEARCHING_AGENTS = ("codex", "claude")

_FOLDER_NAME = re.compile(r"\w[\w.-]{0,63}")


@dataclass(frozen=True)
class Profile:
    agent: str
    name: str
    model: str | None
    effort: str | None
    command: str
    auth_folder: Path
    timeout: float

    @classmethod
    def find(cls, agent: str, name: str, settings: Settings) -> Self:
        if agent not in AGENTS:
            raise BadInput(f"{quoted(agent)} is not an agent. {suggest(agent, AGENTS)}")
        if not _FOLDER_NAME.fullmatch(name):
            raise BadInput(
                f"{quoted(f'{agent}:{name}')} names no profile. Write {agent}:NAME, with a name of "
                "letters, digits, dots and dashes."
            )
        written = settings.profiles.get(f"{agent}:{name}", ProfileSettings())
        command = written.command or agent
        if Path(command).name != command:  # a path, which must still hold in the empty folder
            command = str(settings.beside_config(Path(command)).absolute())
        folder = written.auth_folder or settings.home / "agents" / agent / name
        return cls(
            agent=agent,
            name=name,
            model=written.model or settings.variables.get(f"{agent.upper()}_MODEL"),
            effort=written.effort,
            command=command,
            auth_folder=settings.beside_config(folder).absolute(),
            timeout=written.timeout,
        )

    def __str__(self) -> str:
        return f"{self.agent}:{self.name}"

    @property
    def section(self) -> str:
        return f'[profiles."{self}"] in {CONFIG_NAME}'
