import pytest

from busyaces_client.bots.bot_spec import parse_bot_spec


@pytest.mark.parametrize(
    ("text", "name", "argv"),
    [
        ("Greedy", "greedy", ()),
        ("again=greedy", "again", ()),
        ("a=sh -c 'echo $x; true'", "a", ("sh", "-c", "echo $x; true")),
        ("a=cd bots && ./go", "a", ("sh", "-c", "cd bots && ./go")),
        ("a=DEPTH=3 ./go", "a", ("sh", "-c", "DEPTH=3 ./go")),
        ("a=./José's bot (2)", "a", ("./José's bot (2)",)),
        ('a=sh "José\'s bot (2)" -x', "a", ("sh", "José's bot (2)", "-x")),
    ],
)
def test_a_bot_is_a_built_in_or_a_command(text, name, argv, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "José's bot (2)").touch(0o755)
    (tmp_path / "José's bot (2)").write_text("#!/bin/sh\n")
    spec = parse_bot_spec(text)
    assert (spec.name, spec.argv) == (name, argv)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("bot.py", "write a program as NAME=COMMAND"),
        ("../up=sh", "is not a name"),
        ("a=", "its command is empty"),
        ("a=sh 'open", "No closing quotation"),
        ("a=no-such-program | cat", "there is no command 'no-such-program'"),
        ("a=no-such-program -x", "there is no command 'no-such-program'"),
        ("a=sh typo.sh", "there is no file 'typo.sh'"),
        ("a=./plain.py", "is not executable"),
        ("a=here", "write ./here"),
    ],
)
def test_a_bot_that_could_not_run_is_refused(text, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plain.py").touch(0o644)
    (tmp_path / "here").touch(0o755)
    with pytest.raises(ValueError, match=cause):
        parse_bot_spec(text)


@pytest.mark.parametrize(("text", "cause"), [("#!/bin/sh\r\n", "line ends"), ("echo d\n", "#!")])
def test_a_script_that_the_system_cannot_start_is_told_why(tmp_path, text, cause):
    (tmp_path / "bot").write_bytes(text.encode())
    (tmp_path / "bot").chmod(0o755)
    with pytest.raises(ValueError, match=cause):
        parse_bot_spec(f"a={tmp_path}/bot")
