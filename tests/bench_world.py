"""A small, seeded ForecastBench in the official formats.

    world = BenchWorld(tmp_path / "data", rounds=2)     # writes question and resolution sets
    library.bench.fetch(world.folder)
    library.bench.import_files([world.submission("sharp", due, skill=0.9) for due in world.dues])

`world.questions[due]` and `world.resolutions[due]` are the files' records: change them, and call
`write()`. A round passes the official board's size tests with `markets=70, datasets=80`.
"""

import json
from datetime import date, timedelta
from pathlib import Path
from random import Random

MARKETS = ("metaculus", "infer", "manifold", "polymarket")
DATASETS = ("acled", "dbnomics", "fred", "wikipedia", "yfinance")
HORIZONS = (7, 30, 90, 180, 365, 1095, 1825, 3650)


class BenchWorld:
    """Ids repeat across market sources and rounds, as real ones do.

    Of each question's `horizons`, the first `resolved_horizons` have outcomes. Of the `markets`,
    the last `open_markets` are open. `combinations` adds so many to each file.
    """

    def __init__(
        self,
        folder,
        *,
        rounds=2,
        markets=8,
        open_markets=2,
        datasets=5,
        horizons=4,
        resolved_horizons=3,
        combinations=0,
        first=date(2025, 10, 26),
        seed=0,
    ):
        self.folder, self.seed, self.combinations = Path(folder), seed, combinations
        self.dues = [first + timedelta(14 * number) for number in range(rounds)]
        self.questions, self.resolutions = {}, {}
        #: The true chance of each row, by due date and then (source, id, date or None).
        self.chances = {}
        built = self.dues[-1] + timedelta(HORIZONS[max(resolved_horizons, 1) - 1] + 10)
        for due in self.dues:
            random = Random(f"{seed} {due}")
            self.questions[due], self.resolutions[due], self.chances[due] = [], [], {}
            for number in range(markets):
                self._market(
                    due, number, random, built if number >= markets - open_markets else None
                )
            for number in range(datasets):
                self._dataset(due, number, random, HORIZONS[:horizons], resolved_horizons)
        self.write()

    def write(self):
        for due in self.dues:
            header = {"forecast_due_date": str(due), "question_set": f"{due}-llm.json"}
            questions = self._with_combinations(self.questions[due])
            resolutions = self._with_combinations(self.resolutions[due])
            save(self.question_set(due), header | {"questions": questions})
            save(self.resolution_set(due), header | {"resolutions": resolutions})

    def question_set(self, due):
        return self.folder / "question_sets" / f"{due}-llm.json"

    def resolution_set(self, due):
        return self.folder / "resolution_sets" / f"{due}_resolution_set.json"

    def submission(self, model, due=None, *, skill=0.5, coverage=1.0, organization="Test Lab"):
        """At `skill` 1 it states the true chances, and at 0 it guesses. Returns the file."""
        due = due or self.dues[0]
        forecasts = [
            {"id": outside, "source": source, "forecast": said, "resolution_date": day}
            for (source, outside, day), said in self._said(model, due, skill, coverage).items()
        ]
        document = _author(model, organization, due) | {"forecasts": forecasts}
        return save(
            self.folder / "forecast_sets" / model / f"{due}.{organization}.1.json", document
        )

    def processed(self, model, due=None, *, skill=0.5, coverage=1.0, organization="Test Lab"):
        """The same forecasts on the rows of the resolution set, with the gaps imputed."""
        due, forecasts = due or self.dues[0], []
        said = self._said(model, due, skill, coverage)
        for row in self.resolutions[due]:
            is_market = row["source"] in MARKETS
            key = row["source"], row["id"], None if is_market else row["resolution_date"]
            chance = self.chances[due][key]
            processing = {
                "direction": [],
                "forecast_due_date": f"{due}T00:00:00.000",
                "market_value_on_due_date": chance if is_market else 214.5,
                "market_value_on_due_date_minus_one": round(chance * 0.98, 4)
                if is_market
                else None,
                "resolution_date": f"{row['resolution_date']}T00:00:00.000",
                "forecast": said.get(key, 0.5),
                "imputed": key not in said,
            }
            forecasts.append(row | processing)
        document = _author(model, organization, due) | {
            "forecast_due_date": str(due),
            "leaderboard_eligible": True,
            "forecasts": forecasts,
        }
        return save(self.folder / "processed_forecast_sets" / f"{due}.{model}.json", document)

    def leaderboard(self, board="tournament", models=("Superforecaster median forecast", "sharp")):
        lines = [
            "Rank,Team,Model Organization,Model,Dataset,N dataset,Dataset 95% CI,Market,N market,"
            "Market 95% CI,Overall,N,Overall 95% CI"
        ]
        for rank, model in enumerate(models, 1):
            score = f'{65.0 - rank},{{}},"[{63.0 - rank}, {67.0 - rank}]"'
            scores = ",".join(score.format(n) for n in (500, 60, 560))
            lines.append(f"{rank},Test Lab,Test Lab,{model},{scores}")
        path = self.folder / "leaderboards" / f"leaderboard_{board}.csv"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(lines) + "\n")
        return path

    def _said(self, model, due, skill, coverage):
        random, chances = Random(f"{self.seed} {model} {due}"), self.chances[due]
        kept = set(random.sample(list(chances), round(coverage * len(chances))))
        return {
            key: round(skill * chance + (1 - skill) * random.random(), 4)
            for key, chance in chances.items()
            if key in kept
        }

    def _market(self, due, number, random, open_on):
        source, outside = MARKETS[number % 4], str(1000 + number // 4)
        chance, closes = _chance(random), due + timedelta(random.randint(3, 16))
        price = round(0.8 * chance + 0.2 * random.random(), 4)
        text = f"Will proposal {outside} on {source} pass?"
        self.questions[due].append(
            _question(due, source, outside, text, price, "The market value.")
            | {
                "background": "The rules are in {braces}.",
                "resolution_criteria": f"Resolves as at https://{source}.example/{outside}.",
                "market_info_open_datetime": f"{due - timedelta(90)}T12:00:00+00:00",
                "market_info_close_datetime": f"{open_on or closes}T23:00:00+00:00",
            }
        )
        self.chances[due][source, outside, None] = chance
        outcome = chance if open_on else float(random.random() < chance)
        self.resolutions[due].append(_row(source, outside, open_on or closes, outcome, not open_on))

    def _dataset(self, due, number, random, horizons, resolved):
        source, outside = DATASETS[number % 5], f"series-{number}"
        days = [str(due + timedelta(horizon)) for horizon in horizons]
        text = f"Will {outside} be higher on {{resolution_date}} than on {{forecast_due_date}}?"
        level = round(random.uniform(10, 200), 2)
        question = _question(due, source, outside, text, level, "The latest value of the series.")
        self.questions[due].append(question | {"resolution_dates": days})
        for place, day in enumerate(days):
            chance = self.chances[due][source, outside, day] = _chance(random)
            outcome = float(random.random() < chance)
            if place < resolved:
                self.resolutions[due].append(_row(source, outside, day, outcome, True))

    def _with_combinations(self, records):
        pair = {"id": ["1000", "1001"], "direction": [1, -1]}
        return records + [record | pair for record in records[: self.combinations]]


def save(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document, indent=1))
    return path


def _chance(random):
    return round(0.02 + 0.96 * random.betavariate(0.6, 0.8), 4)


def _author(model, organization, due):
    return {
        "organization": organization,
        "model": model,
        "model_organization": organization,
        "question_set": f"{due}-llm.json",
    }


def _question(due, source, outside, text, value, meaning):
    return {
        "id": outside,
        "source": source,
        "question": text,
        "resolution_criteria": f"Resolves as {source} reports it.",
        "background": "N/A",
        "market_info_open_datetime": "N/A",
        "market_info_close_datetime": "N/A",
        "market_info_resolution_criteria": "N/A",
        "url": f"https://{source}.example/{outside}",
        "freeze_datetime": f"{due - timedelta(10)}T00:00:00+00:00",
        "freeze_datetime_value": str(value),
        "freeze_datetime_value_explanation": meaning,
        "source_intro": f"A question from {source}.",
        "resolution_dates": "N/A",
    }


def _row(source, outside, day, value, resolved):
    return {
        "id": outside,
        "source": source,
        "direction": None,
        "resolution_date": str(day),
        "resolved_to": value,
        "resolved": resolved,
    }
