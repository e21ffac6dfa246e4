import csv
import json

import pytest

from tests.files.packing import mail, zipped
from tests.wire import ROOT

GOOD = "busyaces: 1\nseed: 1\nplayer: =cmd|\x1b[2J\n\nd w-11\n"
BAD = "busyaces: 1\nseed: 1\n\nd\nd 2-1\n"


def test_the_examples_are_wins(invoke):
    done = invoke("verify", ROOT / "examples", "--require-win")
    assert (done.returncode, done.stdout.count("valid: won, score 104")) == (0, 4)


def test_a_verdict_names_the_file_line_move_and_rule(invoke, tmp_path):
    (tmp_path / "é b.aces").write_text(BAD)
    done = invoke("verify", "é b.aces")
    assert (done.returncode, done.stdout) == (
        1,
        "é b.aces:5: invalid: move 3: 5H cannot go on 3D: columns build down in the same suit\n",
    )


def test_it_goes_on_past_bad_ones_and_unreadable_outranks_invalid(cli, tmp_path):
    deep = tmp_path / "in" / "deep"
    deep.mkdir(parents=True)
    (deep / "a.TXT").write_text(BAD + GOOD)
    (deep / "b.aces").write_text("")
    (deep / "c.aces").write_text("{\\rtf1 seed: 1}")
    (deep / "._a.aces").write_bytes(b"\0\5\x16\7")
    (deep / "photo.png").write_text(BAD)
    done = cli("verify", "in", "missing", "-", "--json", input=GOOD)
    found = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(v["index"], v["valid"], v["error"] and v["error"]["code"]) for v in found] == [
        (1, False, "illegal-move"),
        (2, True, None),
        *[(1, False, "unreadable")] * 3,
        (1, True, None),
    ]
    assert " ".join(found[0]) == "file index valid seed variant player status score n undos error"
    assert (found[0]["error"]["n"], found[0]["error"]["line"], found[0]["seed"]) == (3, 5, "1")
    assert (done.returncode, done.stderr) == (
        2,
        "in/deep/photo.png: skipped: it is not an .aces, .txt or .eml file or an archive: "
        "name it to have it read\n"
        "6 journals: 2 valid (0 won), 1 invalid, 3 unreadable\n",
    )


def test_it_looks_inside_archives_and_mail_and_skipping_is_no_failure(invoke, tmp_path):
    (tmp_path / "a.aces").write_text(GOOD)
    (tmp_path / "cut.zip").write_bytes(zipped({"1.aces": GOOD})[:-30])
    (tmp_path / "fay.eml").write_bytes(bytes(mail(GOOD)))
    (tmp_path / "all.zip").write_bytes(zipped({"2.sol": GOOD, "README.txt": "Have fun"}))
    done = invoke("verify", ".", "--csv")
    files = [row["file"] for row in csv.DictReader(done.stdout.splitlines())]
    assert (done.returncode, files) == (0, ["./a.aces", "./all.zip/2.sol", "./fay.eml"])
    assert done.stderr.splitlines()[:2] == [
        "./all.zip/README.txt: skipped: it is not a journal",
        "./cut.zip: skipped: the archive is damaged or cut short: ask for it again",
    ]
    assert invoke("verify", "cut.zip").returncode == 2


def test_seeds_are_a_list_to_choose_from(cli):
    done = cli(
        "verify", "-", "--seeds", "2-5", input=GOOD + GOOD.replace("seed: 1", "seed: 3")[:-5]
    )
    assert (done.returncode, done.stdout.count(": valid")) == (1, 1)
    assert "-:2: invalid: the journal's seed is 1, which is not in the list" in done.stdout
    assert cli("verify", "-", "--seeds", "1", input="d w-11").returncode == 0


def test_finding_none_is_exit_2(invoke):
    assert invoke("verify", ".").returncode == 2


def test_a_players_text_stays_text(cli):
    assert "\x1b" not in cli("verify", "-", input=GOOD).stdout
    (row,) = csv.DictReader(cli("verify", "-", "--csv", input=GOOD).stdout.splitlines())
    assert (row["player"], row["valid"], row["n"]) == ("'=cmd|\\x1b[2J", "true", "2")


def test_a_variable_that_was_set_for_another_command_changes_no_verdict(cli):
    assert cli("verify", "-", input=GOOD, env={"BUSYACES_REQUIRE_WIN": "1"}).returncode == 0


def test_a_big_folder_gives_the_same_on_all_cores(cli, tmp_path):
    for i in range(2100):
        (tmp_path / f"{i}.aces").write_text(GOOD if i % 7 else BAD)
    alone, together = (cli("verify", ".", "--jobs", jobs).stdout for jobs in (1, 2))
    assert together == alone
    assert alone.endswith("2,100 journals: 1,800 valid (0 won), 300 invalid, 0 unreadable\n")


def test_deal(invoke, tmp_path):
    (tmp_path / "seeds.csv").write_bytes('Seed\r\n"1"\r\nxmas # festive\r\n'.encode("utf-16"))
    one, xmas = invoke("deal", "@seeds.csv").stdout.splitlines()
    assert (one[:8], xmas[:8], len(one.split())) == ("3D 5H JC", "4C 3H 6C", 104)
    refused = invoke("deal", "1", "0")
    assert (refused.returncode, refused.stdout, "start at 1" in refused.stderr) == (2, "", True)


@pytest.mark.parametrize("flags", [[], ["--seeds", "1-2"]])
def test_a_blind_journals_seed_is_said_to_be_secret(cli, flags):
    done = cli("verify", "-", *flags, input="tournament: cup\nd")
    assert done.returncode == 2
    assert "unreadable: there is no seed, which is secret until the tournament" in done.stdout
