import pytest
from hypothesis import given
from hypothesis import strategies as st

from busyaces import Game, Journal, JournalError, read_journals, verify_journal, write_journal
from busyaces.game.journal import scan_journals

CLEAN = """\
busyaces: 1
seed: 1
variant: classic
player: zoë
status: playing
score: 1
n: 4

d w-11 d d
"""


def verdict(text, **demands):
    (journal,) = read_journals(text)
    return verify_journal(journal, **demands)


def test_what_is_written_is_what_was_read():
    game = Game(1)
    for move in ("d", "w-11", "d", "d"):
        game.play(move)
    assert write_journal(Journal.of(game, player="zoë")) == CLEAN
    assert write_journal(read_journals(CLEAN)[0]) == CLEAN
    assert Journal.of(game, game="g1").headers["game"] == "g1"


@pytest.mark.parametrize(
    "saved",
    [
        *(CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")),
        *(CLEAN.encode(name) for name in ("utf-32", "cp1252")),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", "\u00a0"),
        CLEAN.replace("-", "\u2013").encode("cp1252"),
        CLEAN.replace("\n", "  # why: because\n"),
        CLEAN.upper().replace("ZOË", "zoë"),
        CLEAN.replace("d w-11 d d", "Draw,\nW-11, d,D"),
        CLEAN.replace("seed: 1", "  Seed :001"),
        CLEAN.rstrip(),
        CLEAN + "\x1a",
        *(
            "".join(mark + line for line in CLEAN.splitlines(True))
            for mark in ("> ", ">>", " > > ")
        ),
        *(
            CLEAN.replace("d w-11 d d", moves)
            for moves in (
                "1. d\n2. w-11\n3. d\n4. d",
                "1.d 2.w-11 3.\nd 4. d",
                "1) d w-11\n(2) d d",
                "1: d\n2: w-11\n> 3: d 4: d",
                "1\td\n2,w-11\n3 d d",
                "- d\n* w-11\n\u2022 d d",
            )
        ),
        "\n# busyaces: 1 is the first line\n# see busyaces: 1\n" + CLEAN,
    ],
)
def test_any_editors_file_reads_as_the_clean_one(saved):
    assert verdict(saved) == verdict(CLEAN)
    assert verdict(saved).valid
    assert write_journal(read_journals(saved)[0]).replace("001", "1") == CLEAN


@pytest.mark.parametrize("first", [CLEAN, CLEAN.rstrip(), CLEAN.rstrip() + " ", CLEAN + "# end"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_can_be_joined(first, encoding):
    assert (
        read_journals(first.encode(encoding) + CLEAN.encode(encoding)) == read_journals(CLEAN) * 2
    )


def test_unknown_headers_are_kept_and_stay_on_their_line():
    (journal,) = read_journals("seed: 1\nEvent: Club night #3: final\n")
    assert journal.headers["event"] == "Club night #3: final"
    journal.headers["note"] = "a\nscore: 104\x1b[2J"
    assert write_journal(journal).splitlines()[-2] == r"note: a\nscore: 104\x1b[2J"


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("seed: 1\nseed: 2\n", 2, "repeated: it is on line 1"),
        ("seed: 1\nd\n\nn: 1\n", 4, "after the moves, which began on line 2"),
        ("# hello\nbusyaces: 2\nseed: 1\n", 2, "version '2'"),
        ("seed: 1\n12th: d\n", 2, "not a header"),
        ("".join(f"h{i}: x\n" for i in range(101)), 101, "100 headers at most"),
    ],
)
def test_an_unreadable_journal_gives_its_line_and_the_next_is_still_read(text, line, words):
    error, journal = scan_journals(text + CLEAN)
    assert (error.line, words in error.message, journal.moves[1]) == (line, True, "w-11")
    with pytest.raises(JournalError):
        read_journals(text)


@pytest.mark.parametrize(
    ("text", "demands", "fault"),
    [
        ("seed: 1\n\nd\nd 2-1 d", {}, ("illegal-move", 3, 4)),
        ("seed: 1\nd d\n13-1", {}, ("bad-request", 3, 3)),
        ("seed: 1\n2-1 nonsense", {}, ("illegal-move", 1, 2)),
        ("seed: 1\n" + "d u\n" * 5001, {}, ("limit", 10_001, 5002)),
        ("seed: 1\nscore: 104\nd", {}, ("mismatch", None, 2)),
        ("seed: 1\nn: 1_0\n" + "d " * 10, {}, ("mismatch", None, 2)),
        ("seed: 1\nstatus: won\n", {}, ("mismatch", None, 2)),
        ("seed: 1\nd", {"seed": "2"}, ("mismatch", None, 1)),
        ("variant: soft\nd", {"seed": "2", "variant": "classic"}, ("mismatch", None, 1)),
        ("seed: 1\nd", {"require_win": True}, ("not-won", None, None)),
        ("d d", {}, ("unreadable", None, 1)),
        ("n: 0\nseed: 0", {}, ("unreadable", None, 2)),
    ],
)
def test_a_fault_names_its_move_and_line(text, demands, fault):
    found = verdict(text, **demands)
    assert (found.valid, (found.error.code, found.error.n, found.error.line)) == (False, fault)


def test_a_declared_end_agrees_only_with_a_game_still_being_played():
    assert verdict("seed: 1\nstatus: Resigned\nd u").status == "resigned"
    assert verdict("d u d", seed="1").undos == 1
    game = Game(2)
    while moves := game.legal():
        game.play("d" if "d" in moves else moves[0])
    assert not verify_journal(Journal.of(game, status="timeout")).valid


@given(st.binary(max_size=20), st.integers(0, len(CLEAN)), st.integers(0, 5))
def test_damage_gives_a_verdict_or_a_journal_error(junk, at, cut):
    data = CLEAN.encode()
    for journal in scan_journals(data[:at] + junk + data[at + cut :]):
        error = journal if isinstance(journal, JournalError) else verify_journal(journal).error
        assert error is None or error.message.isprintable()


def test_a_stray_number_is_not_taken_for_numbering():
    assert verdict("seed: 1\nd\n3 d\n").error.message.startswith("'3' is not a move")
    assert verdict("seed: 1\nd 2.11\n").error.message.startswith("'2.11' is not a move")


def test_headers_that_look_numbered_or_quoted_are_still_headers():
    (journal,) = read_journals("seed: 1\nMove 1: d\nd 2: w-11\nnote: > 1. d\nd\n")
    assert journal.headers == {"seed": "1", "move 1": "d", "d 2": "w-11", "note": "> 1. d"}
    assert journal.moves == ["d"]
