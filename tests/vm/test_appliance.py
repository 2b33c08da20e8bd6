"""A relay's life, from the package to the purge. Each test starts where the last one ended."""

import json
import re
from contextlib import closing

from guest import Machine, virtio
from harness import run
from harness.redis_servers import certificate
from relay import (CONTROL, DATAPLANE, HOST_ADDRESS, RELAY_ADDRESS, answers_ping, ports,
                   status_when, unit_property, wait_for_new_dataplane)
from specification.tunnel import Tunnel

MANAGEMENT, E1000E, VIRTIO = "0000:00:02.0", "0000:00:03.0", "0000:00:04.0"
MACHINE = Machine({"management": virtio(2), "e1000e": "e1000e,addr=3", "virtio": virtio(4, 2)})
PING, PONG = b"\x09my token".ljust(32), b"\x0amy token"
KEPT = "sha256sum $(find /etc/tickrelay /var/lib/tickrelay -type f)"


def assert_relays(guest, driver, queues=1):
    """Each core must carry part of a real match, without copying the frames."""
    before = status_when(guest)
    assert before["port"]["driver"] == driver
    result = guest.json("tickrelay bots --rooms 2 --players 4 --seconds 3")
    assert result["ok"] and result["frames_received"] > 0 and result["mismatched_rooms"] == 0
    after = status_when(guest)
    assert len(after["cores"]) == queues
    for old, new in zip(before["cores"], after["cores"]):
        assert new["tx_zero_copy"] > old["tx_zero_copy"]
    assert answers_ping(RELAY_ADDRESS) and answers_ping(HOST_ADDRESS)


def assert_survives_a_kill(guest, *relay):
    old, control = (unit_property(guest, unit, "MainPID") for unit in (DATAPLANE, CONTROL))
    guest.run(f"kill -KILL {old}")
    wait_for_new_dataplane(guest, old)
    assert_relays(guest, *relay)
    assert unit_property(guest, CONTROL, "MainPID") == control


def begin_match(guest, seconds):
    guest.run("rm -f /run/match; systemd-run --quiet --collect --unit match sh -c 'tickrelay bots "
              f"--players 4 --json --seconds {seconds} >/run/part; mv /run/part /run/match'")
    wait_for_players(guest, 4)


def wait_for_players(guest, count):
    guest.wait(lambda: guest.json("tickrelay status").get("players") == count, f"{count} players")


def match_result(guest):
    guest.wait(lambda: guest.attempt("test -e /run/match")[0] == 0, "the match to end")
    return json.loads(guest.run("cat /run/match"))


def assert_match_survives_a_flap(guest, port):
    process = unit_property(guest, DATAPLANE, "MainPID")
    begin_match(guest, seconds=15)
    guest.set_link(port, up=False)
    assert status_when(guest, link="down")["rooms"] == 1
    guest.set_link(port, up=True)
    status_when(guest, link="up")
    assert match_result(guest)["ok"]
    assert unit_property(guest, DATAPLANE, "MainPID") == process


def test_three_commands_give_a_serving_relay(guest, guide):
    assert len(guide.follow("Install")) == 3
    guide.follow("Check")
    assert ports(guest)[E1000E]["driver"] == "vfio-pci"
    assert_relays(guest, "net_e1000_em")


def test_the_daemons_have_no_privileges(guest):
    for unit in (DATAPLANE, CONTROL):
        process = unit_property(guest, unit, "MainPID")
        assert guest.run(f"stat -c %U /proc/{process}") == "tickrelay"
        facts = guest.run(f"grep -E '^(CapEff|CapBnd|NoNewPrivs|Seccomp):' /proc/{process}/status")
        assert [int(word, 16) for word in facts.split()[1::2]] == [0, 0, 1, 2]
        guest.run(f"systemd-analyze security --threshold 25 {unit} >/dev/null")


def test_a_reload_reads_the_keys_again(guest):
    for unit in (DATAPLANE, CONTROL):
        def lines_on_keys():
            return guest.run(f"journalctl --boot --unit {unit} --output cat").count("keys")
        before = lines_on_keys()
        guest.run(f"systemctl reload {unit}")
        guest.wait(lambda: lines_on_keys() > before, "the reload")


def test_the_gateway_serves_from_its_sandbox(guest, gateway_guide, tmp_path):
    authority = certificate(tmp_path, "authority")
    files = certificate(tmp_path, "gateway", f"IP:{HOST_ADDRESS}", authority)
    for name, path in zip(["fullchain.pem", "privkey.pem"], files):
        guest.run(f"echo '{path.read_text()}' >{name}")
    settings = re.search(r"^```ini\n(.*?)^```", gateway_guide.text, re.M | re.S)[1]
    guest.run("apt-get install -y --no-install-recommends curl; cd /etc/tickrelay;"
              f"cp -p tickrelay.conf /run/plain.conf; echo '{settings}' >>tickrelay.conf")
    gateway_guide.follow("Setting it up")
    guest.wait(lambda: guest.attempt("curl --fail 127.0.0.1:8781/healthz")[0] == 0, "the gateway")

    with closing(Tunnel(f"wss://{HOST_ADDRESS}:443", authority[0])) as tunnel:
        guest.run("systemctl reload tickrelay-gateway")
        tunnel.connect((RELAY_ADDRESS, 7700))
        tunnel.send(PING)
        assert tunnel.recv().startswith(PONG)
    assert guest.attempt("runuser -u tickrelay-gateway cat /etc/tickrelay/fleet.key")[0] != 0
    handed = guest.run("cat /proc/$(systemctl show -P MainPID tickrelay-gateway)/root"
                       "/run/credentials/tickrelay-gateway.service/tickrelay.conf")
    assert "cert_file" in handed and "[redis]" not in handed
    guest.run("systemctl disable --now tickrelay-gateway;"
              "cp -p /run/plain.conf /etc/tickrelay/tickrelay.conf")


def test_apply_again_changes_nothing(guest):
    assert guest.json("tickrelay-nic apply --start")["steps"] == []


def test_the_management_port_is_refused(guest):
    status, output = guest.attempt(
        "tickrelay-nic init --force --port enp0s2 --address 203.0.113.10/24")
    assert status == 1 and f"enp0s2 has the address {HOST_ADDRESS}" in output
    guest.run(f"sed s/{E1000E}/{MANAGEMENT}/ /etc/tickrelay/tickrelay.conf >/run/wrong.conf")
    refused = guest.json("tickrelay-nic apply --config /run/wrong.conf")
    assert not refused["ok"] and refused["findings"][0]["code"] == "port_in_use"
    assert ports(guest)[MANAGEMENT]["driver"] == "virtio-pci"
    assert answers_ping(HOST_ADDRESS)


def test_a_port_under_a_bond_a_bridge_and_a_vlan_is_refused(guest):
    guest.run("ip link add bond9 type bond; ip link set enp0s4 master bond9;"
              "ip link add bridge9 type bridge; ip link set bond9 master bridge9;"
              "ip link add link bridge9 name vlan9 type vlan id 9;"
              "ip address add 2001:db8::9/64 dev vlan9")
    assert ports(guest)[VIRTIO]["use"] == ("enp0s4 is under bond9, which is under bridge9, which "
                                           "is under vlan9, which has the address 2001:db8::9")
    guest.run("ip link delete bridge9; ip link delete bond9")
    assert not ports(guest)[VIRTIO]["in_use"]


def test_revert_is_refused_under_a_running_relay(guest):
    assert "the relay is running" in guest.json("tickrelay-nic revert")["message"]
    elsewhere = "echo -e '[node]\\nrun_dir = /run/elsewhere' >/run/wrong.conf; tickrelay-nic revert"
    assert "has /dev/vfio/" in guest.json(f"{elsewhere} --config /run/wrong.conf")["message"]
    assert guest.json("tickrelay-nic doctor")["ok"]


def test_e1000e_survives_a_killed_dataplane(guest):
    assert_survives_a_kill(guest, "net_e1000_em")


def test_e1000e_survives_a_link_flap(guest):
    assert_match_survives_a_flap(guest, "e1000e")


def test_e1000e_survives_a_reboot(guest):
    guest.reboot()
    assert_relays(guest, "net_e1000_em")


def test_the_relay_moves_to_two_queue_virtio(guest, guide):
    steps = guide.steps("Change the port or the size")
    next(steps)
    assert unit_property(guest, DATAPLANE, "Result") == "success"
    list(steps)
    now = ports(guest)
    assert (now[E1000E]["driver"], now[VIRTIO]["driver"]) == ("e1000e", "vfio-pci")
    assert_relays(guest, "net_virtio", 2)


def test_virtio_survives_a_killed_dataplane(guest):
    assert_survives_a_kill(guest, "net_virtio", 2)


def test_virtio_survives_a_link_flap(guest):
    assert_match_survives_a_flap(guest, "virtio")


def test_the_watchdog_replaces_a_dataplane_with_a_stuck_core(guest):
    old = unit_property(guest, DATAPLANE, "MainPID")
    # The first version of the freezer can hold a single thread.
    guest.run("mount -t cgroup -o freezer none /mnt; mkdir /mnt/stuck; cd /mnt/stuck;"
              f"grep -l poll-1 /proc/{old}/task/*/comm | cut -d/ -f5 >tasks;"
              "echo FROZEN >freezer.state")
    log = f"journalctl --boot --unit {DATAPLANE} --output cat"
    guest.wait(lambda: guest.attempt(f"{log} | grep 'Watchdog timeout'")[0] == 0, "the watchdog")
    guest.run(f"echo THAWED >/mnt/stuck/freezer.state; {log} | grep 'core 1 is stuck'")
    wait_for_new_dataplane(guest, old)
    status_when(guest)


def test_an_upgrade_keeps_settings_replays_and_matches(guest, guide):
    kept = guest.run(f"{KEPT} | tee /run/kept")
    assert "/var/lib/tickrelay/replays/" in kept
    old = {unit: unit_property(guest, unit, "MainPID") for unit in (DATAPLANE, CONTROL)}
    guest.run("rm tickrelay_*.deb; cp /srv/next/*.deb .")
    begin_match(guest, seconds=1200)
    steps = guide.steps("Upgrade")
    next(steps)
    assert guest.run("dpkg-query --show tickrelay").endswith("+1")
    assert unit_property(guest, CONTROL, "MainPID") != old[CONTROL]
    assert unit_property(guest, DATAPLANE, "MainPID") == old[DATAPLANE]
    wait_for_players(guest, 4)
    guest.run("systemctl stop match")
    list(steps)
    assert unit_property(guest, DATAPLANE, "MainPID") != old[DATAPLANE]
    guest.run("sha256sum --check --quiet /run/kept")


def test_virtio_survives_a_reboot(guest):
    guest.reboot()
    assert_relays(guest, "net_virtio", 2)


def test_revert_gives_the_port_back(guest, guide):
    guide.follow("Give the port back")
    assert ports(guest)[VIRTIO]["driver"] == "virtio-pci"
    assert guest.run("cat /proc/sys/vm/nr_hugepages") == "0"
    guest.run("udevadm settle; ip address add 198.51.100.2/24 dev enp0s4; ip link set enp0s4 up;"
              "echo 1 >/proc/sys/net/ipv4/conf/all/arp_ignore")
    run("ip", "address", "add", "198.51.100.1/24", "dev", "switch")
    assert answers_ping("198.51.100.2")
    guest.run("ip address flush dev enp0s4")


def test_a_borrowed_interface_gets_the_capabilities_that_it_needs(guest):
    """Not af_xdp, which needs native XDP: the kernel's e1000e has none."""
    guest.run("ip link set enp0s3 arp off up;"
              f"tickrelay-nic init --force --port af_packet:enp0s3 --address {RELAY_ADDRESS}/24 "
              "--players 20 idle_sleep=yes; tickrelay-nic apply --start")
    assert status_when(guest)["port"]["driver"] == "net_af_packet"
    guest.run(f"tickrelay bots --players 2 --seconds 1; systemctl stop {DATAPLANE} {CONTROL}")


def test_a_purge_reverts_and_keeps_the_replays(guest):
    guest.run(f"tickrelay-nic init --force --port enp0s4 --address {RELAY_ADDRESS}/24 --players 9")
    guest.run("install -D /dev/null /var/lib/tickrelay-gateway/key.pem")
    guest.run("tickrelay-nic apply --start; apt-get purge -y tickrelay")
    assert guest.run(f"readlink /sys/bus/pci/devices/{VIRTIO}/driver").endswith("/virtio-pci")
    guest.run("test ! -e /etc/tickrelay/fleet.key -a ! -e /var/lib/tickrelay-gateway")
    assert guest.run("find /var/lib/tickrelay/replays -type f")


def test_every_command_of_the_guide_was_run(guide):
    assert not guide.unread
