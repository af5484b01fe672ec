"""Small panels as lines of a file, and their scores by the plainest route."""

import csv
from collections import defaultdict
from datetime import date, timedelta
from pathlib import Path
from random import Random
from statistics import fmean

import numpy as np

DUES = [date(2025, 3, 2), date(2025, 3, 16)]
RELEASED = date(2025, 1, 1)


def rows_of(due, datasets=226, markets=50, still_open=10):
    """The second round is the harder. Ids repeat across horizons, sources and rounds."""
    random, rows = Random(str(due)), []
    for n in range(datasets + markets + still_open):
        chance = random.uniform(0.3, 0.7) if due == DUES[1] else random.choice([0.05, 0.9])
        is_market, is_open = n >= datasets, n >= datasets + markets
        rows.append(
            {
                "forecast_due_date": due,
                "source": (("fred", "acled"), ("infer", "metaculus"))[is_market][n % 2],
                "id": n // 2 if is_market else n // 4,
                "resolution_date": due + timedelta((7, 30)[n // 2 % 2]),
                "resolved": int(not is_open),
                "resolved_to": chance if is_open else int(random.random() < chance),
                "market_on_due": chance if is_market else "",
                "market_day_before": 0.9 * chance if is_market else "",
                "chance": chance,
            }
        )
    return rows


def entry(name, kind, rows, say=0.8, released=RELEASED):
    """`say` is a skill from 0 to 1, or a function of the row."""
    random = Random(f"{name} {rows[0]['forecast_due_date']}")

    def forecast(row):
        return say(row) if callable(say) else say * row["chance"] + (1 - say) * random.random()

    author = {"forecaster": name, "kind": kind, "release_date": released if "llm" in kind else ""}
    return [author | row | {"forecast": forecast(row)} for row in rows]


def references(rows):
    return [
        *entry("Always 0.5", "reference", rows, lambda _: 0.5),
        *entry("Imputed Forecaster", "reference", rows, lambda _: ""),
        *entry("Naive Forecaster", "reference", rows, lambda r: "" if is_market(r) else 0.4),
    ]


def unbalanced():
    """The pool is strong in the easy round and weak in the hard one."""
    easy, hard = map(rows_of, DUES)
    return [
        *references(easy + hard),
        *entry("steady", "llm_context", easy + hard, 0.7),
        *entry("early", "llm_context", easy, 0.95),
        *entry("late", "llm_context", hard, 0.1),
        *entry("team", "external", hard, 0.9),
    ]


def saved(lines, path="panel.csv"):
    with Path(path).open("w", newline="") as file:
        fields = [field for field in lines[0] if field != "chance"]
        writer = csv.DictWriter(file, fields, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(lines)
    return Path(path)


def is_market(line):
    return line["source"] in ("infer", "metaculus")


def losses_of(lines, market):
    """Brier scores of one kind, by forecaster and question."""
    losses = {}
    prices = {"Imputed Forecaster": "market_on_due", "Naive Forecaster": "market_day_before"}
    for line in lines:
        if line["resolved"] and is_market(line) == market:
            said = line["forecast"]
            if said == "":
                said = line.get(prices.get(line["forecaster"])) or 0.5
            question = tuple(
                map(line.get, ("forecast_due_date", "source", "id", "resolution_date"))
            )
            losses[line["forecaster"], question] = (said - line["resolved_to"]) ** 2
    return losses


def fitted(losses):
    """Each question's difficulty, by dense least squares with a column for everything."""
    names, questions = (list(dict.fromkeys(part)) for part in zip(*losses, strict=True))
    columns = {label: n for n, label in enumerate([*questions, *(("of", i) for i in names)])}
    design = np.zeros((len(losses), len(columns)))
    for n, (name, question) in enumerate(losses):
        design[n, [columns["of", name], columns[question]]] = 1
    solution = np.linalg.lstsq(design, list(losses.values()))[0]
    return dict(zip(questions, solution, strict=False))


def adjusted(losses, difficulty):
    """Each forecaster's mean of loss - difficulty, plus the mean difficulty."""
    excess = defaultdict(list)
    for (name, question), loss in losses.items():
        excess[name].append(loss - difficulty[question])
    return {name: fmean(own) + fmean(difficulty.values()) for name, own in excess.items()}
