"""Suites of resolved questions, forecasters' runs on them, and the gate to promotion."""
