"""Turning requests into forecasts: briefs, plans, limits and durable work."""
