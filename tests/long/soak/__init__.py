"""The parts of the soak test. Start at scenario.py."""
