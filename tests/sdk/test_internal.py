from busyaces_client.sdk.internal import InternalClient
from tests.wire import ADMIN


async def test_the_list_of_games_goes_on_past_an_empty_page(server, wire, monkeypatch):
    monkeypatch.setattr("busyaces.arena.handlers.queries.GAMES_A_PAGE", 2)
    monkeypatch.setattr("busyaces.store.games._MOST_LOOKED_AT", 2)
    await wire.ok(f"admin {ADMIN}")
    await wire.ok("tournament create cup kind=open seeds=7")
    for seed in (1, *[7] * 8):  # The tournament hides the games on its seed.
        await wire.ok(f"new {seed}")
    first_page = await wire.ok("games status=playing")
    assert (first_page["count"], "more" in first_page) == ("0", True)
    async with InternalClient(server.address) as client:
        assert [game.seed for game in await client.casual_games(10, playing=True)] == ["1"]
