"""What the tests of tests/compat's fixtures share with the program that records them."""
