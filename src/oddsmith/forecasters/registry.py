"""From a name to a forecaster: built in, named in `oddsmith.toml`, or a model."""

from collections.abc import Sequence
from difflib import get_close_matches

from oddsmith.core.base import printable
from oddsmith.core.calls import ModelChoice
from oddsmith.core.errors import BadInput, OddsmithError, quoted
from oddsmith.core.records import Identity
from oddsmith.forecasters.base import Panelist
from oddsmith.forecasters.baselines import RULES, Baseline
from oddsmith.forecasters.model import ModelForecaster
from oddsmith.forecasters.offline import CHARACTERS, Offline
from oddsmith.forecasters.prompts import DEFAULT_PROMPT, load_prompt
from oddsmith.models import route
from oddsmith.settings import ForecasterSettings, Settings

LARGEST_PANEL = 100


def panel(chosen: Sequence[str | Panelist], settings: Settings) -> list[Panelist]:
    """Those chosen, else the configured panel, else the offline one."""
    chosen = chosen or settings.panel or list(CHARACTERS)
    if len(chosen) > LARGEST_PANEL:
        raise BadInput(f"a panel has at most {LARGEST_PANEL} forecasters. Ask in several goes.")
    members = [named(member, settings) if isinstance(member, str) else member for member in chosen]
    return list({member.identity.id: member for member in members}.values())


def named(name: str, settings: Settings) -> Panelist:
    name = printable(name).strip()
    if not 0 < len(name) <= 200 or "," in name:
        raise BadInput(f"{quoted(name)} is not a forecaster's name. Give -f once for each.")
    if name in CHARACTERS:
        return Offline(name, settings.seed)
    if name in RULES:
        return Baseline(name)
    if name not in settings.forecasters:
        _refuse_misspelling(name, [*CHARACTERS, *RULES])
    own = settings.forecasters.get(name, ForecasterSettings(model=name))
    provider, model = route(own.model, settings)
    choice = ModelChoice(
        provider=provider,
        name=model,
        max_tokens=own.max_tokens or settings.max_tokens,
        effort=own.effort,
        temperature=own.temperature,
    )
    path = own.prompt or settings.prompt
    prompt = load_prompt(settings.beside_config(path)) if path else DEFAULT_PROMPT
    return ModelForecaster(name, choice, prompt)


def _refuse_misspelling(name: str, built_in: list[str]) -> None:
    """Any unknown name would go to OpenAI, and come back as a puzzling error."""
    if close := get_close_matches(name.casefold(), built_in, n=1, cutoff=0.85):
        raise BadInput(
            f"there is no forecaster {quoted(name)}. Did you mean {close[0]}? "
            f"For a model of that name, write openai:{name}."
        )


def rebuild(identity: Identity) -> Panelist:
    """The very version that a run began with, whatever the settings say now."""
    if identity.kind == "model":
        return ModelForecaster.from_identity(identity)
    raise OddsmithError(
        f"{identity.name} is a program's own forecaster. Run that program again to finish its work."
    )
