from busyaces.protocol.columns import aligned


def test_text_is_to_the_left_and_figures_to_the_right():
    rows = [("rank", "player", "score"), (1, "ada", 104), (None, "bartholomew", 7)]
    assert aligned(rows, [1]) == [
        "rank  player       score",
        "   1  ada            104",
        "   -  bartholomew      7",
    ]


def test_wide_and_combining_characters_keep_the_columns_straight():
    rows = [("病気", 1), ("e\u0301", 2), ("abcde", 3)]
    assert aligned(rows, [0]) == ["病気   1", "e\u0301      2", "abcde  3"]


def test_a_users_text_is_neither_markup_nor_cut(monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    reason = "[bold]ill[/] :smile: [/nothing] " + "long " * 50 + "end"
    assert aligned([(reason, "\x1b[2J")], [0, 1]) == [f"{reason}  \\x1b[2J"]
