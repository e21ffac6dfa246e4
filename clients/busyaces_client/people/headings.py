"""What the rows and columns of class lists are known to mean."""

import re
from enum import IntEnum, auto


class Role(IntEnum):
    """What a column says about a person. Of those that identify, the steadiest comes first."""

    ID = auto()
    USER_NAME = auto()
    ADDRESS = auto()
    PARTICIPANT = auto()  # Moodle's number for a student in one assignment.
    NAME = auto()
    PLAYER = auto()


_KNOWN: dict[str, dict[Role, str]] = {
    # lib/gradebook_exporter.rb in instructure/canvas-lms.
    "Canvas": {
        Role.NAME: "Student, LastName, FirstName",
        Role.ID: "ID, SIS User ID, Integration ID",
        Role.USER_NAME: "SIS Login ID",
    },
    # The grading worksheet (mod/assign/gradingtable.php) and the export of grades
    # (grade/lib.php) in moodle/moodle.
    "Moodle": {
        Role.NAME: "Full name, First name, Last name, Surname",
        Role.ID: "ID number",
        Role.ADDRESS: "Email address",
        Role.PARTICIPANT: "Identifier",
    },
    # The sources of these four are closed, so the headings are those of exports that public
    # programs read.
    "Blackboard": {
        Role.NAME: "Last Name, First Name",
        Role.ID: "Student ID",
        Role.USER_NAME: "Username",
    },
    "Brightspace": {
        Role.NAME: "Last Name, First Name",
        Role.ID: "OrgDefinedId",
        Role.USER_NAME: "Username",
        Role.ADDRESS: "Email",
    },
    "Google Forms": {Role.USER_NAME: "Username", Role.ADDRESS: "Email Address"},
    "Microsoft Forms": {Role.NAME: "Name", Role.ADDRESS: "Email"},
    "GitHub Classroom": {Role.ID: "github_id", Role.USER_NAME: "github_username"},
    "busyaces": {Role.PLAYER: "player"},
    "a list that somebody typed": {
        Role.NAME: "Your name, Student name, Display name, Preferred name, Sortable name, "
        "Participant, Pupil, Person, People, Member, Candidate, Entrant, Player name, "
        "Given name, Forename, Family name, First, Last, "
        "Bot, Bot name, Nickname, Vorname, Nachname, Nom, Prénom, Nom de famille, Nombre, "
        "Apellido, Nome, Cognome, Naam, Имя, Фамилия, ФИО, 姓名, 氏名",
        Role.ID: "Student number, Student no, User ID, Candidate number, Matriculation number, "
        "Matrikelnummer, SID, UID, PID",
        Role.USER_NAME: "User, Login, Login ID, NetID, Handle, Account",
        Role.ADDRESS: "Mail, Your email, Student email, School email, E-Mail-Adresse",
    },
}
# People are called these too, so one of them alone does not make headings or a total.
ALSO_NAMES = ("sid", "pid", "uid", "bot", "nom", "nome", "first", "last", "mean", "sum")
# With no heading about people, it is a list of teams.
_NAMES_IF_ALONE = ("team", "teams", "teamname", "teamnames")
# Beside the first heading, the second is about something else: Microsoft Forms numbers its answers.
_OVERRULED = {"completiontime": "id"}

# Rows that a platform adds, by the person's name with its words in alphabetical order.
NOT_STUDENTS = {
    "points possible": "it is not a student",  # Canvas.
    "student test": "it is the test student",  # Canvas.
    r".*_previewuser\b.*": "it is the preview user",  # Blackboard.
}
SUMMARY = re.compile(
    r"(grand |sub-?|class )?(totals?|sum|average|mean|median|count|gesamt|summe|итого|合计)"
    r"( \w+s)?(\W+\d.*|\W*)",
    re.IGNORECASE,
)


def plain_heading(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


_ROLES = {
    plain_heading(heading) + plural: role
    for roles in _KNOWN.values()
    for role, headings in roles.items()
    for heading in headings.split(", ")
    for plural in ("", "s")
}


def roles_in(headings: list[str]) -> dict[int, Role]:
    """By the index of each heading that is known."""
    plain = [plain_heading(heading) for heading in headings]
    overruled = {_OVERRULED.get(heading) for heading in plain}
    known = {i: name for i, name in enumerate(plain) if name in _ROLES and name not in overruled}
    if not known:
        return {i: Role.NAME for i, name in enumerate(plain) if name in _NAMES_IF_ALONE}
    if len(known) == 1 and set(known.values()) <= set(ALSO_NAMES):
        return {}
    return {index: _ROLES[name] for index, name in known.items()}
