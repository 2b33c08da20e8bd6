"""The parts of tests/soak. Start at trial.py."""
