"""`tournament run --until-clear`."""

import json

from tests.cli.tournament.test_run import RUN, files

GREEDY = (*RUN, "--jobs", 1, "--bot", "greedy")
PAIR = (*GREEDY, "--bot", "random")


def comparison(folder):
    (pair,) = json.loads((folder / "comparisons.json").read_text())
    return pair


def test_it_stops_at_the_same_deal_for_any_number_of_jobs(invoke, tmp_path):
    args = (*PAIR, "--seeds", "1-1000", "--until-clear")
    done = invoke(*args, "--jobs", 1, "--out", "one")
    invoke(*args, "--jobs", 3, "--out", "three")
    assert files(tmp_path / "one") == files(tmp_path / "three")
    pair = comparison(tmp_path / "one")
    deals = pair["deals"]
    assert (pair["better"], pair["wins"]["p"], deals < 100) == ("greedy", None, True)
    assert f"Stopped after {deals} of 1,000 deals" in done.stderr
    audit = invoke("tournament", "audit", "one")
    assert f"The audit passed: {2 * deals} journals" in audit.stdout
    assert audit.stdout.startswith(done.stdout)
    # Neither the same command, nor the same games without the flag, make it a fixed sample.
    assert invoke(*args, "--out", "one").stdout == done.stdout
    assert invoke(*PAIR, "--seeds", f"1-{deals}", "--out", "one").stdout == done.stdout
    assert files(tmp_path / "one") == files(tmp_path / "three")
    assert " p " not in done.stdout


def test_twins_stop_within_the_margin_or_when_the_seeds_run_out(invoke, tmp_path):
    twins = (*GREEDY, "--bot", "twin=greedy", "--until-clear", "--out", "out")
    ran_out = invoke(*twins, "--seeds", "1-5", "--margin", "25")
    assert "There is no clear difference after 5 deals." in ran_out.stdout
    assert "are not told apart. Try --until-clear with more seeds." in ran_out.stdout
    stopped = invoke(*twins, "--seeds", "1-500", "--margin", "25")
    assert "Win rates are within the margin of 25 points" in stopped.stdout
    pair = comparison(tmp_path / "out")
    assert (pair["better"], pair["within_margin"], pair["margin"]) == (None, True, 0.25)
    assert -0.25 < pair["wins"]["low"] < 0 < pair["wins"]["high"] < 0.25


def test_one_bots_games_past_the_stop_are_kept_for_later(invoke, tmp_path):
    invoke(*GREEDY, "--seeds", "1-100", "--out", "out")
    invoke(*PAIR, "--seeds", "1-100", "--until-clear", "--rank", "moves", "--out", "out")
    pair = comparison(tmp_path / "out")
    assert (pair["better"], pair["measure"], pair["deals"] < 100) == ("greedy", "cost", True)
    assert invoke("tournament", "audit", "out").returncode == 0
    whole = invoke(*PAIR, "--seeds", "1-100", "--out", "out")
    assert f"Resuming: {100 + pair['deals']} of 200 games" in whole.stderr
    assert comparison(tmp_path / "out")["sequential"]
    assert not list(tmp_path.rglob("*.spare"))
    invoke(*PAIR, "--seeds", "1-100", "--until-clear", "--out", "out")
    assert comparison(tmp_path / "out")["deals"] == 100


def test_another_rank_or_bot_does_not_make_the_stop_a_fixed_sample(invoke, tmp_path):
    invoke(*PAIR, "--seeds", "1-1000", "--until-clear", "--out", "out")
    args = (*PAIR, "--seeds", f"1-{comparison(tmp_path / 'out')['deals']}", "--out", "out")
    invoke(*args, "--rank", "moves")
    pair = comparison(tmp_path / "out")
    assert (pair["measure"], pair["margin"], pair["cost"]["p"]) == ("cost", 5, None)
    done = invoke(*args, "--bot", "twin=greedy")
    pairs = json.loads((tmp_path / "out/comparisons.json").read_text())
    assert [(pair["margin"], pair["wins"]["p"]) for pair in pairs] == [(0.02, None)] * 3
    # The test stopped as soon as the lead was enough for one pair, which is too little for three.
    assert not any(pair["better"] for pair in pairs)
    assert "The verdicts are corrected for 3 pairs" in done.stdout
    assert invoke("tournament", "audit", "out").stdout.startswith(done.stdout)
