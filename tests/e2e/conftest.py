"""Fixtures. Every test runs in a network namespace of its own, which starts with only loopback."""

import tempfile
from pathlib import Path

import pytest

from harness import Fleet, network
from harness.dev import Developer


def pytest_configure():
    network.gain_privileges()


@pytest.fixture(autouse=True)
def private_network():
    network.enter_new_namespace()


@pytest.fixture
def fleet(private_network):
    """A running Redis and no node. A daemon that crashes or stops uncleanly fails the test."""
    # Not tmp_path, which can be too long for a Unix socket's path.
    with tempfile.TemporaryDirectory(prefix="tickrelay-") as folder:
        with Fleet(Path(folder)) as running:
            yield running


@pytest.fixture
def node(fleet):
    """A ready node of `fleet`: control, and the DPDK dataplane with one core on a tap."""
    return fleet.add_node()


@pytest.fixture
def developer(private_network):
    with Developer() as typing:
        yield typing
