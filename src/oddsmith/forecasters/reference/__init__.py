"""`reference-class`: forecasts from the ledger's own outcomes, with no model and no key."""

from oddsmith.forecasters.reference.forecaster import ReferenceClass, consult

__all__ = ["ReferenceClass", "consult"]
