"""Forecasts from a time series alone. numpy is loaded only when one is made."""

from oddsmith.forecasters.series.forecaster import Naive, SeriesForecaster, consult

__all__ = ["Naive", "SeriesForecaster", "consult"]
