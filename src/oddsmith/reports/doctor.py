"""What is configured, what is missing and how to fix it. Calls no service and shows no secret."""

from collections.abc import Iterator
from contextlib import closing
from typing import Literal

from oddsmith.core.base import Frozen
from oddsmith.core.calls import Prompt
from oddsmith.core.errors import BadInput, OddsmithError, suggest
from oddsmith.forecasters import registry
from oddsmith.forecasters.model import ModelForecaster
from oddsmith.ledger import Ledger
from oddsmith.models import Gateway, policy_health, providers
from oddsmith.settings import CONFIG_NAME, PREFIX, Settings
from oddsmith.sources.web import catalogue

CONNECT = (
    "To connect a model, set its provider's key, such as OPENAI_API_KEY or ANTHROPIC_API_KEY, and "
    "AGENT_DEFAULT=MODEL for the research team; or ask it directly with -f MODEL. For a local "
    "server set OPENAI_BASE_URL instead of a key."
)


class Check(Frozen):
    name: str
    #: `missing` is optional and not set up; `problem` will stop something that was asked for.
    status: Literal["ok", "missing", "problem"]
    detail: str
    fix: str | None = None


class Diagnosis(Frozen):
    ok: bool
    checks: list[Check]


def diagnose(settings: Settings) -> Diagnosis:
    checks = [*_setup(settings), *_ledger(settings), *_providers(settings), *_panel(settings)]
    checks += _policy(settings)
    checks += _sources(settings)
    return Diagnosis(ok=all(check.status != "problem" for check in checks), checks=checks)


def _setup(settings: Settings) -> Iterator[Check]:
    yield Check(name="home", status="ok", detail=str(settings.home))
    source = str(settings.config.absolute()) if settings.config else f"defaults; no {CONFIG_NAME}"
    yield Check(name="settings", status="ok", detail=source)
    known = [f"{PREFIX}{name.upper()}" for name in Settings.model_fields]
    for name in settings.variables:
        if name.startswith(PREFIX) and name not in known:
            yield Check(
                name=name, status="missing", detail="is not a setting", fix=suggest(name, known)
            )


def _ledger(settings: Settings) -> Iterator[Check]:
    try:
        with closing(Ledger(settings.ledger_url)) as ledger:
            yield Check(name="ledger", status="ok", detail=ledger.address)
            for run in ledger.runs.unfinished():
                if ledger.presence.is_held(run.lock):
                    yield Check(name=f"run {run.id}", status="ok", detail="is going now")
                else:
                    fix = f"oddsmith resume {run.id}, or oddsmith cancel {run.id}"
                    yield Check(
                        name=f"run {run.id}", status="missing", detail="is unfinished", fix=fix
                    )
    except (OddsmithError, OSError) as error:
        fix = "Point ODDSMITH_HOME at a folder that you can write to, or correct the database URL."
        yield Check(name="ledger", status="problem", detail=settings.redact(str(error)), fix=fix)


def _providers(settings: Settings) -> Iterator[Check]:
    for provider in providers(settings):
        if provider.ready:
            yield Check(name=provider.name, status="ok", detail=f"set up for {provider.base_url}")
        else:
            yield Check(
                name=provider.name, status="missing", detail="not set up", fix=provider.cure
            )


def _policy(settings: Settings) -> Iterator[Check]:
    return (Check(**health._asdict()) for health in policy_health(settings))


def _sources(settings: Settings) -> Iterator[Check]:
    try:
        sources = {source.name: source for source in catalogue(settings)}
    except OddsmithError as error:
        yield Check(name="sources", status="problem", detail="cannot be used", fix=str(error))
        return
    for name in settings.search:
        if name not in (*sources, "none"):
            fix = suggest(name, sources)
            yield Check(name=name, status="problem", detail="cannot be searched", fix=fix)
    uses = {"stored": "stored versions", "dated": "date filters only", None: "not used"}
    for name, cure, fence in sources.values():
        if not cure:
            yield Check(name=name, status="ok", detail=f"search; in backtests, {uses[fence]}")
        elif name in settings.search:
            yield Check(name=name, status="problem", detail="search, not set up", fix=cure)
        else:
            yield Check(name=name, status="missing", detail="search, not set up", fix=cure)


def _panel(settings: Settings) -> Iterator[Check]:
    try:
        panel = registry.default_panel(settings)
    except BadInput:  # the policy's own check says why
        return
    if not panel:
        detail = "offline forecasters only, which judge nothing"
        yield Check(name="panel", status="missing", detail=detail, fix=CONNECT)
    gateway = Gateway(settings)
    for name in dict.fromkeys([*panel, *settings.forecasters]):
        try:
            forecaster = registry.named(name, settings)
            detail = forecaster.identity.label
            if isinstance(forecaster, ModelForecaster):
                gateway.check(forecaster.model)
                priced = gateway.ceiling(forecaster.model, Prompt(messages=())) is not None
                detail = f"{forecaster.model}, price {'known' if priced else 'unknown'}"
            yield Check(name=name, status="ok", detail=detail)
        except OddsmithError as error:
            yield Check(name=name, status="problem", detail="cannot answer", fix=str(error))
