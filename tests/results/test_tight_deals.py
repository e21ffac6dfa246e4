"""A tournament on tight deals, with the real search in the server and in the audit."""

import json

import pytest

from busyaces import read_journals
from busyaces.solver.tight import is_tight
from busyaces_client.results.audit import Audit
from tests.wire import ADMIN, until


@pytest.mark.parametrize("variant", ["classic", "soft"])
async def test_its_deals_are_tight_and_the_audit_finds_them_again(
    spawn, dial, cli, tmp_path, variant
):
    server = spawn()
    wire = await dial(server)
    settings = f"kind=blind deals=2 pool=tight rank=moves variant={variant}"
    await wire.play([f"admin {ADMIN}", f"tournament create cup {settings}"])
    token = (await wire.ok("tournament invite cup ada"))["token"]
    server.restart()
    wire = await dial(server)
    await wire.play([f"admin {ADMIN}", f"login ada {token}"])

    async def is_dealt():
        return (await wire.ask("next cup")).ok

    await until(is_dealt, 90)
    await wire.play(["resign", "next cup", "tournament close cup"])
    assert not cli(
        "tournament", "export", "cup", "--out", "cup", "--connect", server.address
    ).returncode
    assert not cli("check", "--store", server.store).returncode
    folder = tmp_path / "cup"
    seeds = [read_journals(p.read_bytes())[0].headers["seed"] for p in folder.rglob("*.aces")]
    assert [is_tight(seed, variant) for seed in seeds] == [True, True]
    audit = Audit(folder)
    audit.run()
    assert (audit.faults, audit.scoreboard.standings[0].cost > 1190) == ([], True)

    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"pool": "any"}))
    forged = Audit(folder)
    forged.run()
    assert sum("its seed is" in fault.message for fault in forged.faults) == 2
