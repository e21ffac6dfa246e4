import pytest

from busyaces.app import ServerOptions, running
from busyaces.game.errors import ErrorCode, Refusal
from busyaces_client.results.audit import Audit
from busyaces_client.results.export import export, fetch_results
from busyaces_client.results.folder import FolderError
from busyaces_client.sdk.connection import WrongServer
from busyaces_client.sdk.internal import InternalClient
from tests.results.test_audit import audited


@pytest.fixture
async def client():
    settings = ServerOptions(port=0, metrics_port=0, store=":memory:", admin_token="organiser")
    async with running(settings) as server, InternalClient(server.address) as client:
        await client.admin("organiser")
        await client.register("ada")
        await client.request("tournament create big kind=open seeds=1-1100 entry=anyone")
        yield client


async def close_and_export(client, folder, **changes):
    await client.request("tournament close big")
    results = await fetch_results(client, "big")
    for name, value in changes.items():
        setattr(results.manifest, name, value)
    return await export(client, results, folder, int)


async def test_more_games_than_a_page_holds(client, tmp_path):
    await client._link.pipeline([f"submit big seed={seed} moves=d" for seed in range(1, 1051)])
    assert await close_and_export(client, tmp_path) == 1050
    audit = Audit(tmp_path)
    audit.run()
    assert (audit.faults, len(audit.scoreboard.games["ada"])) == ([], 1050)


async def test_a_tournament_that_nobody_played_can_be_exported_twice(client, tmp_path, cli):
    assert [await close_and_export(client, tmp_path) for _ in range(2)] == [0, 0]
    assert cli("tournament", "audit", ".").returncode == 0


async def test_another_tournament_is_not_overwritten(client, cup):
    with pytest.raises(FolderError, match="holds another tournament"):
        await close_and_export(client, cup)


async def test_journals_that_lack_the_published_digest_are_an_error(client, tmp_path):
    with pytest.raises(WrongServer, match="do not have its digest"):
        await close_and_export(client, tmp_path, digest="0" * 64)


async def test_a_store_that_lost_games_does_not_spoil_an_earlier_export(client, tmp_path):
    await client.request("submit big seed=1 moves=d")
    await close_and_export(client, tmp_path)
    results = await fetch_results(client, "big")
    results.standings[0].played = 0
    with pytest.raises(FolderError, match="has games that the server's store has lost"):
        await export(client, results, tmp_path, int)
    audit = Audit(tmp_path)
    audit.run()
    assert audit.faults == []


async def test_a_damaged_game_spoils_no_earlier_export_and_blocks_no_later_one(
    client, tmp_path, monkeypatch
):
    await client._link.pipeline([f"submit big seed={seed} moves=d" for seed in (1, 2)])
    whole_journals, asked = client.journals, []

    async def journals(games):
        asked.extend(games)
        if asked[0] in games:
            raise Refusal(ErrorCode.DAMAGED, "damaged")
        return await whole_journals(games)

    earlier, later = tmp_path / "earlier", tmp_path / "later"
    await close_and_export(client, earlier)
    with monkeypatch.context() as patch:
        patch.setattr(client, "journals", journals)
        for folder in (earlier, later):
            with pytest.raises(Refusal, match="has all but 1 game that") as refused:
                await close_and_export(client, folder)
            assert refused.value.message.endswith(asked[0])
    assert len(list(later.rglob("*.aces"))) == 1
    await close_and_export(client, later)
    assert (audited(earlier).faults, audited(later).faults) == ([], [])
