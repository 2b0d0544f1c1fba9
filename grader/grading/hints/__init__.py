"""Turns evidence into advice. A hint never claims more than the public cases and probes prove."""
