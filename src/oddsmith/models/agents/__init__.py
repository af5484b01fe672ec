"""Command-line agents run as models, so that a subscription can stand in for an API key."""
