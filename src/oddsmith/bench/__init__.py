"""ForecastBench: its data, backtests on it, its board and its submission files."""
