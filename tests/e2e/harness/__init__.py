"""Runs the real programs for a test. Start at Fleet, and at the fixtures in conftest.py."""

from .fleet import Fleet
from .player import Player
from .processes import BUILD, ROOT, program, run, wait_until

__all__ = ["BUILD", "ROOT", "Fleet", "Player", "program", "run", "wait_until"]
