"""examples/player.c runs a match on the real relay."""

from harness import program, wait_until


def test_the_example_player_plays_a_match_to_its_end(fleet):
    fleet.add_node()
    tickets = fleet.create("m", ["ann", "bob"], tick_hz=30, time_limit_s=1)
    players = [fleet.daemon(name, program("example-player"), ticket)
               for name, ticket in tickets.items()]
    for player in players:
        player.start()
    assert [player.wait() for player in players] == [0, 0]

    reason, _, total = players[0].log().partition(", with the sum ")
    assert reason == "time_limit" and int(total) > 0 and int(total) % 7 == 0
    assert players[1].log() == players[0].log()
    assert wait_until(lambda: fleet.events(event="closed"), "the closing event")[0]["results_agree"]
