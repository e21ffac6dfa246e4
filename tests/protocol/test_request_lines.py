from busyaces.protocol.request_lines import request_line


def test_arguments_come_first_and_fields_that_are_none_are_left_out():
    line = request_line("submit", "cup", seed=7, variant=None, moves=["d", "w-f"])
    assert line == "submit cup seed=7 moves=d,w-f"


def test_a_value_cannot_add_a_field_or_a_line():
    assert request_line("login", "ada", "x y=1\nquit") == 'login ada "x y=1\\nquit"'
