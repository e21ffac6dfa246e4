"""What a file's name tells of whether it holds code."""

import os

CODE_SUFFIXES = {
    *(".py", ".pyz", ".js", ".mjs", ".cjs", ".ts", ".sh", ".bash", ".rb", ".pl", ".lua", ".php"),
    *(".jar", ".java", ".class", ".dll", ".wasm", ".go", ".hs", ".jl", ".r", ".awk", ".exs"),
    *(".c", ".cc", ".cpp", ".cxx", ".c++", ".rs"),
}
PLAIN_TEXT = "plain text"

# Notepad and TextEdit add their own suffix to the name that they are given.
_ADDED = {".txt": PLAIN_TEXT, ".rtf": "rich text"}


def code_saved_as(name: str) -> str | None:
    """The form of code that cannot be started as it is, such as `bot.py.txt` or `bot.ipynb`."""
    stem, suffix = os.path.splitext(name.lower())
    if suffix == ".ipynb":
        return "a notebook"
    return _ADDED.get(suffix) if os.path.splitext(stem)[1] in CODE_SUFFIXES else None
