"""Findings, the engine that collects them, and the rules."""
