"""The search itself is slow, so here a seed counts as tight if it ends in 0. See conftest."""

from busyaces.tournament.commitments import tight_candidates


def first_tight(secret, player, attempt, deal):
    candidates = tight_candidates(secret, "shared", player, attempt, deal)
    return next(seed for seed in candidates if seed.endswith("0"))


async def test_deals_wait_for_the_search_and_follow_from_the_secret(nodes):
    admin = await nodes.admin("tournament create cup kind=blind deals=3 pool=tight")
    ada, bob = [await nodes.player(name, invited_to="cup") for name in ("ada", "bob")]
    assert (admin.last["ready"], await ada.code("next cup")) == ("no", "unavailable")
    await nodes.finish_jobs()
    assert "ready" not in await ada.ok("tournament show cup")
    for line in ("next cup", "resign", "next cup"):
        await ada.ok(line)
    await admin.ok("tournament retry cup ada")
    assert await ada.code("next cup") == "unavailable"
    await bob.ok("next cup")
    await nodes.finish_jobs()
    await ada.ok("next cup")
    secret = (await admin.ok("tournament close cup"))["secret"]
    assert [row["seed"] for row in (await ada.ok("tournament games cup")).rows] == [
        first_tight(secret, *slot) for slot in (("", 1, 1), ("", 1, 2), ("ada", 2, 1), ("", 1, 1))
    ]


async def test_rounds_are_searched_in_order_and_a_new_variant_afresh(nodes):
    admin = await nodes.admin(
        "tournament create cup kind=blind deals=1 pool=tight rounds=2 every=99"
    )
    assert await nodes.a.tournaments.due(nodes.time) == ["cup.1"]
    await nodes.finish_jobs()
    assert (await admin.ok("tournament set cup variant=soft"))["variant"] == "soft"
    assert not await nodes.a.store.database.query("SELECT seed FROM tight_seeds")
    await nodes.finish_jobs()
    assert (await (await nodes.player("ada", invited_to="cup")).ok("next cup"))["variant"] == "soft"


async def test_a_search_that_finds_nothing_holds_up_no_close(nodes, monkeypatch):
    async def never(seeds, variant):
        return None

    monkeypatch.setattr(nodes.a.jobs, "_first_tight", never)
    admin = await nodes.admin("tournament create cup kind=blind deals=1 pool=tight")
    await nodes.a.jobs.start_due()
    assert "digest" in await admin.ok("tournament close cup")
