"""In a generated class of any layout, each hand-in is the right person's or is a question."""

import random
import re
from typing import NamedTuple

import pytest

from busyaces_client.people.entrants_file import save_entrants
from tests.files.packing import mail, tarred, zipped
from tests.people.downloads import OUT, on_seed, put, questions, read, rows, seeds_by_player

NAMES = (
    *("Jo Smith", "Jo Smith", "Ann Lee", "Bo Lee", "Ann Lee-Wu", "Łucja Król", "李明", "Sid"),
    *("Seán O'Neil", "Late Anon", "May June", "Team 1", "Mary Ann van der Berg", "=Eve Sum"),
)
FILES = ("1.aces", "my_try_2030.aces", "a - b.aces", "12_345_6.txt", "deal-1.aces", "LATE.aces")
TITLES = ("Cup", "Task_1", "Week 2 - my_attempt")


class Upload(NamedTuple):
    name: str
    id: int
    day: int
    file: str
    serial: int  # It is the seed of the journal too, which tells the uploads apart.
    title: str

    @property
    def login(self):
        return f"{re.sub(r'[^a-z]+', '_', self.name.lower()).strip('_') or 'x'}_{self.id}"


def canvas(u):
    name = re.sub(r"\W", "", u.name.lower().replace(" ", "_" * (u.id % 2)))
    return f"{name}_{'LATE_' * (u.id % 3 == 0)}{u.id}_{u.serial}_{u.file}"


def blackboard(u):
    return f"{u.title}_{u.login}_attempt_2030-10-0{u.day}-09-15-00_{u.file}"


KNOWN = {
    "canvas": canvas,
    "anonymous": lambda u: f"{'LATE_' * (u.id % 2)}anon_a{u.id}Z_{u.serial}_{u.file}",
    "moodle": lambda u: f"{u.name}_{u.id}_assignsubmission_file/{u.serial}/{u.file}",
    "old moodle": lambda u: f"{u.name}_{u.id}_assignsubmission_file_/{u.serial}{u.file}",
    "flat moodle": lambda u: f"{u.name}_{u.id}_assignsubmission_file_{u.serial}{u.file}",
    "blackboard": blackboard,
    "brightspace": lambda u: f"{u.id}-7 - {u.name} - Oct {u.day}, 2030 901 AM/{u.file}",
    "day first": lambda u: f"{u.id}-7 - {u.name} - {u.day} May, 2030 1015 PM - {u.file}",
}
UNKNOWN = {
    "folders": lambda u: f"{u.name}({u.login})/Submission attachment(s)/{u.day}{u.file}",
    "numbered": lambda u: f"submission_{u.id}0/{u.day}{u.file}",
    "flat": lambda u: f"{u.name} - {u.id}00 - {u.day}{u.file}",
}


def a_class(rng):
    title, serials = rng.choice(TITLES), iter(rng.sample(range(5000, 6000), 100))
    people = zip(rng.sample(NAMES, rng.randint(2, 9)), rng.sample(range(100, 999), 9), strict=False)
    return [
        Upload(name, id, day, file, next(serials), title)
        for name, id in people
        for day in range(1, rng.randint(2, 3))
        for file in rng.sample(FILES, rng.randint(1, 2))
    ]


def deliver(rng, files):
    """Gives the path to read: the download itself, or an inbox that has it."""
    top = rng.choice(("", "AI101-Cup-77/"))
    files = {top + name: text for name, text in files.items()}
    name, pack = rng.choice((("x.zip", zipped), ("x.tgz", lambda f: tarred(f, "gz")), ("x", None)))
    put({name: pack(files)}) if pack else put(files, "inbox/x")
    return rng.choice(("inbox", f"inbox/{name}"))


def by_person(uploads):
    ids = {upload.id for upload in uploads}
    return sorted(sorted(str(u.serial) for u in uploads if u.id == id) for id in ids)


@pytest.mark.parametrize("layout", KNOWN)
def test_a_known_download_needs_no_question(layout, tmp_path_factory, monkeypatch):
    for seed in range(15):
        monkeypatch.chdir(tmp_path_factory.mktemp("class"))
        rng = random.Random(f"{layout} {seed}")
        uploads = a_class(rng)
        path = deliver(rng, {KNOWN[layout](u): on_seed(u.serial) for u in uploads})
        found = seeds_by_player(read(path))
        assert sorted(found.values()) == by_person(uploads), seed
        assert all(re.fullmatch(r"[a-z]+-[a-z]+-\w{8}", player) for player in found), seed
        assert seeds_by_player(read(path)) == found, seed


@pytest.mark.parametrize("layout", UNKNOWN)
def test_any_other_is_right_once_its_questions_are_answered(layout, tmp_path_factory, monkeypatch):
    for seed in range(15):
        monkeypatch.chdir(tmp_path_factory.mktemp("class"))
        rng = random.Random(f"{layout} {seed}")
        uploads = a_class(rng)
        path = deliver(rng, {UNKNOWN[layout](u): on_seed(u.serial) for u in uploads})
        if questions(path):
            owners = {UNKNOWN[layout](u).partition("/")[0]: f"p{u.id}" for u in uploads}
            answered = rows()
            for row in answered:
                row.player = row.player or owners[row.source.rpartition("/")[2]]
            save_entrants(OUT, answered)
        assert sorted(seeds_by_player(read(path)).values()) == by_person(uploads), seed


def test_so_are_e_mails_by_any_route(tmp_path_factory, monkeypatch):
    for seed in range(4):
        monkeypatch.chdir(tmp_path_factory.mktemp("class"))
        rng = random.Random(seed)
        uploads = a_class(rng)
        for u in uploads:
            writer, text = f'"{u.name}" <{u.login}@example.org>', on_seed(u.serial)
            by_list = mail(text, sender=f'"{u.name} via Cup" <cup@example.org>')
            by_list["Reply-To"] = writer
            routes = (
                mail(text, sender=writer),
                by_list,
                mail(attached={"a": mail(text, sender=writer)}),
                mail(f"--- Forwarded message ---\nFrom: {writer}\nTo: office\n\n{text}"),
            )
            put({f"{u.serial}.eml": rng.choice(routes)})
        questions()
        answered = rows()
        players = {row.id: row.player for row in answered if row.player}
        for row in answered:
            row.player = players.setdefault(row.id, f"p{len(players)}")
        save_entrants(OUT, answered)
        assert sorted(seeds_by_player(read()).values()) == by_person(uploads), seed
