"""What the tests ask of the relay in a guest."""

from harness import run

HOST_ADDRESS, RELAY_ADDRESS = "203.0.113.2", "203.0.113.10"
DATAPLANE, CONTROL = "tickrelay-dataplane", "tickrelay-control"


def answers_ping(address):
    return run("ping", "-c", "1", "-w", "20", address, check=False).returncode == 0


def ports(guest):
    return {port["port"]: port for port in guest.json("tickrelay-nic list")["ports"]}


def unit_property(guest, unit, name):
    return guest.run(f"systemctl show --value --property {name} {unit}")


def status_when(guest, link="up"):
    def settled():
        status = guest.json("tickrelay status")
        ready = link == "down" or status.get("state") == "ready"
        return ready and (status.get("port") or {}).get("link") == link and status
    return guest.wait(settled, f"a relay whose link is {link}")


def wait_for_new_dataplane(guest, old):
    guest.wait(lambda: unit_property(guest, DATAPLANE, "MainPID") not in (old, "0")
               and unit_property(guest, DATAPLANE, "SubState") == "running", "a new dataplane")
