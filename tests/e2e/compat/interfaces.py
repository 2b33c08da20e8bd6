"""Asks today's programs what they offer, in the forms that the fixtures keep."""

import json
import re
from collections import defaultdict

from harness import ROOT, program, run

PROGRAMS = ["tickrelay", "tickrelay-control", "tickrelay-dataplane", "tickrelay-gateway",
            "tickrelay-nic"]


def _help(command):
    name, *words = command.split()
    return run(program(name), *words, "--help").stdout


def flags():
    """For each program and subcommand, whether each of its flags takes a value."""
    commands = list(PROGRAMS)
    for name in "tickrelay", "tickrelay-nic":
        commands += [f"{name} {words}"
                     for words in re.findall(r"^  ([a-z]+(?: [a-z]+)?) ", _help(name), re.M)]
    return {command: {flag: bool(value) for flag, value
                      in re.findall(r"^ +(--[a-z0-9-]+)( \S)?", _help(command), re.M)}
            for command in commands}


def defaults():
    """Of every setting, since a stored file relies on those that it leaves out."""
    sections = re.findall(r"^  \[(\w+)\]\n((?:    .*\n)+)", _help("tickrelay-control"), re.M)
    return {section: dict(re.findall(r"^    (\w+) .*?(?:\(default: (\S+)\))?$", rows, re.M))
            for section, rows in sections}


def typescript_api():
    return run("node", ROOT / "tests/compat/list-api.mjs").stdout


def csharp_api(folder):
    lister = folder / "ListApi.exe"
    run("mcs", "-langversion:7.2", "-unsafe", f"-out:{lister}", ROOT / "tests/compat/ListApi.cs",
        *ROOT.glob("client/csharp/Runtime/**/*.cs"))
    return run("mono", lister).stdout


def metrics(text):
    """The type of each metric, and the names of its labels."""
    found = defaultdict(dict)
    for name, kind in re.findall(r"^# TYPE (\S+) (\S+)", text, re.M):
        found[name]["# TYPE"] = kind
    for name, labels in re.findall(r"^(\w+){(.*)}", text, re.M):
        found[name].update(dict.fromkeys(re.findall(r'(\w+)="', labels), "label"))
    return dict(found)


class Conversation:
    """A matchmaker and a monitor at one node. Each kind of step is a method."""

    def __init__(self, fleet):
        self.fleet, self.node = fleet, fleet.add_node(start=False)
        self.gateway = fleet.add_gateway(self.node, start=False)
        self.node.start()
        self.gateway.start()
        self.tickets, self.players = {}, {}

    def take(self, kind, subject):
        return getattr(self, kind)(subject)

    def request(self, fields):
        entry = self.fleet.send(json.dumps(fields))
        if "reply_to" not in fields:
            reply = self.fleet.reply(entry)
            self.tickets |= reply.get("tickets", {})
            return reply
        [[_, [[_, posted]]]] = self.fleet.redis.xread({fields["reply_to"]: 0}, block=20000)
        assert posted["request"] == entry
        return json.loads(posted["json"])

    def event(self, wanted):
        return self.fleet.wait_event(**wanted)

    def join(self, name):
        self.players[name] = self.fleet.player(self.tickets[name])
        self.players[name].wait_event("joined")

    def corrupt(self, name):
        self.players[name].corrupt()

    def page(self, path):
        status, body = self.node.get(path)
        assert status == 200
        return metrics(body) if path == "/metrics" else json.loads(body)

    def gateway_page(self, path):
        body = self.gateway.get(path)
        return metrics(body) if path == "/metrics" else json.loads(body)
