"""Whose folder or file it is, in a learning platform's bulk download."""

import os
import re

LONGEST_NAME = 255

# How learning platforms name a student's folder or file in a bulk download.
_PLATFORM_NAMES = (
    re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_.*"),  # Moodle
    re.compile(r"(?P<id>\d+)-\d+ - (?P<name>.+?) ?- \w+\.? \d+,? .*"),  # Brightspace
    re.compile(r".+?_(?P<name>[^_]+)(?P<id>)_attempt_\d{4}(?:-\d\d){5}.*"),  # Blackboard
)
# Anybody's file could look like this, so it holds only in Canvas's `submissions.zip`.
_CANVAS_NAME = re.compile(r"(?P<name>[^_]+)(?:_LATE|_late)?_(?P<id>\d+)_(?:\d+_.*|text\.html)")


def student_in(name: str, download: str) -> tuple[str, str] | None:
    """The student's name and number, if the entry of `download` is named as a platform does it."""
    is_canvas = os.path.basename(download).lower().startswith("submissions")
    for pattern in (*_PLATFORM_NAMES, *[_CANVAS_NAME] * is_canvas):
        if parts := pattern.fullmatch(name[:LONGEST_NAME]):
            return parts["name"], parts["id"]
    return None
