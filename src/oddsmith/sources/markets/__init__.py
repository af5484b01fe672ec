"""Prediction markets, read only: nothing here can place an order."""
