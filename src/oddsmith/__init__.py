"""Oddsmith."""
