"""The table of languages: how to know a program in each, and how to build and start it."""

import os
import re
import shutil
import sys
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from busyaces.text import decode

BUILT = ".busyaces"  # What our own builds make goes into this folder of the copy.
ELF = b"\x7fELF"

_MAX_SOURCE_BYTES = 4 * 2**20  # No more of a file than this is searched.
_NATIVE = (b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe") if sys.platform == "darwin" else (ELF,)
_PYTHON = re.compile(r"python(3[0-9.]*)?")
_C_COMMENTS_AND_STRINGS = re.compile(
    r"""//.*|/\*[\s\S]*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])'"""
)
_JAVA_MAIN = r"\bvoid\s+main\s*\("
_JAVA_TYPE = r"(?:class|interface|enum|record)\s+(\w+)"
_ON_PYTHON_PATH = 'PYTHONPATH="$0${PYTHONPATH:+:$PYTHONPATH}" exec "$@"'


class Sources(NamedTuple):
    """Paths are whole. A command runs in `top`, and names them from there."""

    copy: Path
    top: Path
    start: Path
    parts: Sequence[Path] = ()  # The other files that may belong to the program.

    def name(self, path: Path) -> str:
        return os.path.join(".", os.path.relpath(path, self.top))

    def with_suffix(self, *suffixes: str) -> list[Path]:
        return [path for path in (self.start, *self.parts) if path.suffix.lower() in suffixes]


class Commands(NamedTuple):
    run: Sequence[str]
    build: Sequence[str] = ()


def text_of(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(_MAX_SOURCE_BYTES)
    return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8", "replace")


def _code_of(path: Path) -> str:
    return _C_COMMENTS_AND_STRINGS.sub(" ", text_of(path))


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(256)


def _interpreted(*interpreter: str) -> Callable[[Sources], Commands]:
    return lambda sources: Commands([*interpreter, sources.name(sources.start)])


def _by_first_line(sources: Sources) -> Commands:
    """A #! line may give a path that exists only on its author's machine, so only the name counts.

    Any Python 3 becomes this one, which has the SDK.
    """
    first_line = os.fsdecode(re.split(rb"[\n\0]", _first_bytes(sources.start))[0])
    words = first_line[2:].split() or ["bash"]
    if os.path.basename(words[0]) == "env":
        words = [word for word in words[1:] if word != "-S"] or words
    if _PYTHON.fullmatch(program := os.path.basename(words[0])):
        return _python(sources, words[1:])
    return Commands([program, *words[1:], sources.name(sources.start)])


def _python(sources: Sources, flags: Sequence[str] = ()) -> Commands:
    """It can import from its own folder, and from each one above it in the copy."""
    start = sources.start
    folders = [folder for folder in start.parents if folder.is_relative_to(sources.copy)]
    what = [sources.name(start)]
    if re.search(r"^[ \t]*from\s+\.", text_of(start), re.MULTILINE):
        # A relative import works only in a module that is started as a part of its package.
        package = start.parent
        while package != sources.copy and (package.parent / "__init__.py").exists():
            package = package.parent
        folders.insert(0, package.parent)
        what = ["-m", ".".join(start.relative_to(package.parent).with_suffix("").parts)]
    path = os.pathsep.join(map(sources.name, folders))
    return Commands(["sh", "-c", _ON_PYTHON_PATH, path, sys.executable, *flags, *what])


def _c_family(sources: Sources) -> Commands:
    c_files, cpp_files = sources.with_suffix(*C.suffixes), sources.with_suffix(*CPP.suffixes)
    headers = sources.with_suffix(".h", ".hh", ".hpp")
    texts = map(text_of, [*c_files, *cpp_files, *headers])
    included = {
        os.path.basename(name)
        for text in texts
        for name in re.findall(r'#[ \t]*include[ \t]*"(.+?)"', text)
    }
    build = ["c++", "-std=gnu++20"] if cpp_files else ["cc"]
    build += ["-O2", "-pthread", "-o", f"./{BUILT}/bot"]
    for folder in sorted({sources.top, *(header.parent for header in headers)}):
        build += ["-idirafter", sources.name(folder)]
    for language, files in (("c", c_files), ("c++", cpp_files)):
        for path in files:
            if path == sources.start or path.name not in included:
                build += ["-x", language, sources.name(path)]
    return Commands([f"./{BUILT}/bot"], [*build, "-lm"])


def _java(sources: Sources) -> Commands:
    """javac takes no byte order mark, and wants each file named after its public class."""
    names = []
    for number, path in enumerate(sources.with_suffix(".java")):
        public = re.search(rf"\bpublic\s+(?:[\w-]+\s+){{0,3}}?{_JAVA_TYPE}", _outermost(path))
        mended = sources.top / BUILT / str(number) / f"{public[1] if public else path.stem}.java"
        mended.parent.mkdir()
        mended.write_text(decode(path.read_bytes()), encoding="utf-8")
        names.append(sources.name(mended))
    code = _code_of(sources.start)
    before_main = _outermost(sources.start, until=re.search(_JAVA_MAIN, code))
    main = [sources.start.stem, *re.findall(rf"\b{_JAVA_TYPE}", before_main)][-1]
    if package := re.search(r"\bpackage\s+([\w.]+)\s*;", code):
        main = f"{package[1]}.{main}"
    classes = f"./{BUILT}/classes"
    class_path = _class_path(sources, sources.top / classes, sources.start.parent)
    build = ["javac", "-encoding", "UTF-8", "-proc:none", "-cp", class_path, "-d", classes, *names]
    return Commands(["java", "-cp", class_path, main], build)


def _outermost(path: Path, until: re.Match[str] | None = None) -> str:
    """The code of a Java file that is outside all braces."""
    depth, kept = 0, []
    for piece in re.split(r"([{}])", _code_of(path)[: until and until.start()]):
        depth += (piece == "{") - (piece == "}")
        if depth == 0:
            kept.append(piece)
    return " ".join(kept)


def _java_class(sources: Sources) -> Commands:
    """A class file holds its whole name, which tells which folders above it are its package."""
    start, data = sources.start.with_suffix(""), sources.start.read_bytes()
    root = start.parent
    for folder in start.parents:
        name = os.fsencode(start.relative_to(folder))
        if len(name).to_bytes(2) + name in data:
            root = folder
    main = ".".join(start.relative_to(root).parts)
    return Commands(["java", "-cp", _class_path(sources, root), main])


def _class_path(sources: Sources, *folders: Path) -> str:
    return os.pathsep.join(map(sources.name, [*folders, *sources.with_suffix(".jar")]))


def _has(pattern: str, read: Callable[[Path], str] = _code_of) -> Callable[[Path], bool]:
    return lambda path: bool(re.search(pattern, read(path)))


def _has_main_class(jar: Path) -> bool:
    with (
        suppress(Exception),  # For damage, zipfile and the compressors raise a dozen kinds.
        zipfile.ZipFile(jar) as archive,
        archive.open("META-INF/MANIFEST.MF") as manifest,
    ):
        return b"Main-Class:" in manifest.read(_MAX_SOURCE_BYTES)
    return False


class Language(NamedTuple):
    suffixes: tuple[str, ...]
    commands: Callable[[Sources], Commands]
    # Whether a file is written to be started. A script needs this only if another imports it.
    has_main: Callable[[Path], bool] = lambda path: False
    is_script: bool = True
    uses: str = "(?!)"  # The parts of a file's text in which it may name the files that it uses.
    reads: str = ""  # A file with none of this in it reads no input. In doubt, it matches.
    is_built: bool = False  # Such a file counts only where there is no source to start.


_C_MAIN = _has(r"\bmain\s*\([^;{}]{0,200}\)\s*(?:->\s*int\s*|try\s*)?\{")
_ANYWHERE = ".+"
_C_READS = r"(?i)stdin|\bcin\b|scanf|getc|gets|getline|read"

C = Language((".c",), _c_family, _C_MAIN, False, _ANYWHERE, _C_READS)
CPP = Language((".cpp", ".cc", ".cxx", ".c++"), _c_family, _C_MAIN, False, _ANYWHERE, _C_READS)
SHELL = Language(
    (".sh",),
    _interpreted("bash"),
    uses=r"(?<![\w-])[\w-]+\.sh\b",
    reads=r"\b(?:read|cat|awk|sed|exec|python3?|node|java|ruby|perl|sh|bash)\b|\./",
)
EXECUTABLE = Language((), _interpreted(), is_built=True)
SCRIPT = Language((), _by_first_line)
_LANGUAGES = (
    SHELL,
    Language(
        (".py",),
        _python,
        _has(r"__name__\s*==\s*.__main__", text_of),
        uses=r"(?m)^[ \t]*(?:from|import)[ \t][^#\n(]*(?:\([^)]{0,2000})?|import_module\(.*",
        reads=r"stdin|input\b|(?:open|read)\(\s*0|\.run\b|busyaces_client",
    ),
    Language(
        (".js", ".mjs", ".cjs"),
        _interpreted("node"),
        _has(r"require\.main|import\.meta\.main"),
        uses=r"""\b(?:require|import|from)[ (]*["'`]\..*?["'`]""",
        reads=r"stdin|readline|Sync\(\s*0|/dev/fd",
    ),
    Language((".rb",), _interpreted("ruby"), _has("__FILE__", text_of), uses=r"\brequire.*"),
    Language((".pl",), _interpreted("perl"), uses=r"\b(?:require|do) .*"),
    Language((".jar",), _interpreted("java", "-jar"), _has_main_class, False),
    Language(
        (".java",),
        _java,
        _has(_JAVA_MAIN),
        is_script=False,
        uses=_ANYWHERE,
        reads=r"System\s*\.\s*(?:in|console)\b|\.in\b|readln|stdin",
    ),
    C,
    CPP,
    Language(
        (".class",),
        _java_class,
        _has(r"(?s)\x00\x04main.*\(\[Ljava/lang/String;\)V", text_of),
        False,
        is_built=True,
    ),
)
BY_SUFFIX = {suffix: language for language in _LANGUAGES for suffix in language.suffixes}

# What a build or a `run` may fairly ask of the machine. If one is missing, no entrant is to blame.
TOOLS = (
    *("bash", "node", "ruby", "perl", "java", "javac", "jar", "cc", "c++", "gcc", "g++", "make"),
    *("clang", "clang++", "cmake", "go", "rustc", "cargo", "ghc", "dotnet", "kotlinc", "lua"),
    *("php", "julia", "Rscript", "npm", "tsc", "mvn", "gradle", "python", "pypy3"),
)


def language_of(path: Path) -> Language | None:
    if language := BY_SUFFIX.get(path.suffix.lower()):
        return language
    start = _first_bytes(path)
    if start.startswith(b"#!"):
        return SCRIPT
    if start.startswith(_NATIVE):
        return None if {".o", ".so", ".dylib"} & set(path.suffixes) else EXECUTABLE
    return SHELL if path.name.lower() in ("run", "build") and b"\0" not in start else None


def commands_for(language: Language, sources: Sources) -> Commands:
    """This may write to the folder `BUILT`. A script's #! line overrules its suffix."""
    if not language.is_script:
        shutil.rmtree(sources.top / BUILT, ignore_errors=True)
        (sources.top / BUILT).mkdir()
    elif _first_bytes(sources.start).startswith(b"#!"):
        language = SCRIPT
    return language.commands(sources)
