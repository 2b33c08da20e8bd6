"""/metrics, and the files in deploy/monitoring that use it."""

import json
import re

import yaml

from harness import ROOT, run

FOLDER = ROOT / "deploy/monitoring"


def scrape(node):
    """The page, which promtool must pass, and its samples by name and labels."""
    page = node.get("/metrics")[1]
    run("promtool", "check", "metrics", input=page)
    samples = [line.rsplit(" ", 1) for line in page.splitlines() if not line.startswith("#")]
    assert len(dict(samples)) == len(samples)
    return page, {series: float(value) for series, value in samples}


def test_metrics_agree_with_status_and_hold_no_name_from_a_request(fleet, node):
    fleet.match('canary"} 1 \\n# {', ['canary",x="', "bob"], tick_hz=200)
    before = node.wait_status(lambda status: status["totals"]["frames"] > 40)["cores"][0]
    page, samples = scrape(node)
    after = node.status()["cores"][0]
    assert "canary" not in page

    core = f'core="{after["core"]}"'
    for metric, figure, scale in [
            ("players", "players", 1), ("tx_packets_total", "tx_packets", 1),
            ("busy_seconds_total", "busy_us", 1e6),
            ("history_free_bytes", "history_kb_free", 1 / 1024)]:
        value = round(samples[f"tickrelay_{metric}{{{core}}}"] * scale)
        assert 0 < before[figure] <= value <= after[figure]
    for reason in after["drops"]:
        assert f'tickrelay_drops_total{{{core},reason="{reason}"}}' in samples

    buckets = {float(limit): int(ticks)
               for limit, ticks in re.findall(r'lateness_seconds_bucket.*le="(.*)"} (\d+)', page)}
    limits, ticks = list(buckets), list(buckets.values())
    assert limits == sorted(limits) and ticks == sorted(ticks) and limits[0] == 4e-6
    assert buckets[float("inf")] == samples[f"tickrelay_tick_lateness_seconds_count{{{core}}}"] > 20
    least = sum(limit * (more - fewer) for limit, fewer, more in zip(limits, ticks, ticks[1:-1]))
    total = samples[f"tickrelay_tick_lateness_seconds_sum{{{core}}}"]
    assert least <= total <= 2 * least + limits[0] * ticks[0] + 3 * (ticks[-1] - ticks[-2])

    node.dataplane.stop()
    node.wait_status(lambda status: status["state"] == "no_dataplane")
    samples = scrape(node)[1]
    assert samples["tickrelay_healthy"] == 0 and samples['tickrelay_state{state="no_dataplane"}']


def test_every_metric_that_the_rules_grafana_and_the_manual_name_exists(fleet):
    page, samples = scrape(fleet.add_node("socket"))
    known = {*re.findall(r"^# TYPE (\w+)", page, re.M), *(name.split("{")[0] for name in samples)}
    manual = (ROOT / "docs/reference/metrics.md").read_text().split("## The gateway")[0]
    for text in [(FOLDER / "alerts.yml").read_text(), (FOLDER / "grafana.json").read_text(),
                 re.sub(r"<!--.*?-->", "", manual)]:
        named = set(re.findall(r"tickrelay_\w+", text))
        assert named and named - known == set()
    for reasons in re.findall(r'reason=~"(.*?)"', (FOLDER / "alerts.yml").read_text()):
        assert all(f'reason="{reason}"' in page for reason in reasons.split("|"))


def test_each_alert_fires_when_it_should():
    run("promtool", "check", "config", FOLDER / "prometheus.yml")
    run("promtool", "test", "rules", FOLDER / "alerts.test.yml")
    group, = yaml.safe_load((FOLDER / "alerts.yml").read_text())["groups"]
    tested = re.findall(r'alertname="(\w+)"', (FOLDER / "alerts.test.yml").read_text())
    assert {rule["alert"] for rule in group["rules"]} == set(tested)


def test_grafanas_queries_are_valid(tmp_path):
    panels = json.loads((FOLDER / "grafana.json").read_text())["panels"]
    rules = [{"record": f"panel_{panel['id']}_{target['refId']}",
              "expr": target["expr"].replace("$__rate_interval", "1m")}
             for panel in panels for target in panel["targets"]]
    (tmp_path / "rules").write_text(yaml.dump({"groups": [{"name": "grafana", "rules": rules}]}))
    assert f"{len(rules)} rules" in run("promtool", "check", "rules", tmp_path / "rules").stdout
