"""Replaying a journal to see whether it tells the truth."""

from collections.abc import Sequence
from dataclasses import dataclass

from busyaces.game.errors import ErrorCode, JournalError, Refusal, require_type
from busyaces.game.journal import Journal
from busyaces.game.moves import MAX_MOVES, MOVES, parse_move
from busyaces.game.rules import Game
from busyaces.game.seeds import parse_seed, parse_variant
from busyaces.game.status import DECLARED_ENDS, Status
from busyaces.text import Word, is_number, quoted


class FaultCode(Word):
    """The codes of a `JournalFault` besides the `ErrorCode` of a refused move."""

    MISMATCH = "mismatch"
    NOT_WON = "not-won"
    UNREADABLE = "unreadable"  # There was nothing to replay, so this says nothing of the play.


UNREADABLE = FaultCode.UNREADABLE


@dataclass(slots=True)
class JournalFault:
    code: str
    n: int | None
    line: int | None
    message: str

    def __str__(self) -> str:
        return f"move {self.n}: {self.message}" if self.n else self.message


@dataclass(slots=True)
class Verdict:
    """What the replay found. Where a move is at fault, that is the position before it."""

    valid: bool = False
    seed: str | None = None
    variant: str | None = None
    player: str | None = None
    status: Status | None = None
    score: int | None = None
    n: int | None = None
    undos: int | None = None
    error: JournalFault | None = None

    @classmethod
    def unreadable(cls, error: JournalError) -> "Verdict":
        return cls(error=JournalFault(UNREADABLE, None, error.line, error.message))


def replay(game: Game, written: Sequence[str]) -> None:
    """Play moves as people write them. The first bad one raises `Refusal` with its number."""
    written = written[: MAX_MOVES + 1]
    try:
        moves = [MOVES[text] for text in written]
    except KeyError:
        moves = []
        for text in written:
            try:
                moves.append(parse_move(text))
            except Refusal as refusal:
                game.advance(moves)
                raise Refusal(refusal.code, refusal.message, game.n + 1) from None
    game.advance(moves)


def verify_journal(
    journal: Journal,
    *,
    seed: str | None = None,
    variant: str | None = None,
    require_win: bool = False,
) -> Verdict:
    """Judge a journal. `seed` and `variant` stand in for missing headers, and must match others."""
    require_type(journal, Journal, "verify_journal needs a journal, as read_journals lists them")
    seed = None if seed is None else parse_seed(str(seed))
    variant = None if variant is None else parse_variant(variant)
    try:
        game = opening(journal, seed, variant)
    except JournalError as error:
        return Verdict.unreadable(error)
    fault = _against_flags(journal, game, seed, variant)
    try:
        replay(game, journal.moves)
    except Refusal as refusal:
        line = journal.line_of(game.n + 1)
        fault = fault or JournalFault(refusal.code, refusal.n, line, refusal.message)
    fault = fault or _against_claims(journal, game)
    if require_win and not fault and game.status is not Status.WON:
        fault = JournalFault(
            FaultCode.NOT_WON, None, None, f"the game is not won: its score is {game.score}"
        )
    return Verdict(
        not fault,
        game.seed,
        game.variant,
        journal.headers.get("player") or None,
        game.status,
        game.score,
        game.n,
        game.undos,
        fault,
    )


def opening(journal: Journal, seed: str | None = None, variant: str | None = None) -> Game:
    """The journal's game before its first move. The arguments stand in for missing headers."""
    seed = journal.headers.get("seed", seed)
    if seed is None:
        message = no_seed_message(journal, ", or give --seed")
        raise JournalError(message, journal.line_of("busyaces") or journal.line_of(1))
    try:
        return Game(seed, journal.headers.get("variant", variant or "classic"))
    except Refusal as refusal:
        line = journal.line_of("seed" if refusal.code == ErrorCode.BAD_SEED else "variant")
        raise JournalError(refusal.message, line) from None


def no_seed_message(journal: Journal, other_way: str = "") -> str:
    if "tournament" in journal.headers:
        return (
            "there is no seed, which is secret until the tournament closes: "
            "then use this game's journal from `busyaces tournament export`"
        )
    return f"there is no seed: add a line such as 'seed: 1' before the moves{other_way}"


def _against_flags(
    journal: Journal, game: Game, seed: str | None, variant: str | None
) -> JournalFault | None:
    for name, asked, found in (("seed", seed, game.seed), ("variant", variant, game.variant)):
        if asked is not None and asked != found:
            message = f"the journal's {name} is {found}, but {asked} was asked for"
            return JournalFault(FaultCode.MISMATCH, None, journal.line_of(name), message)
    return None


def _against_claims(journal: Journal, game: Game) -> JournalFault | None:
    """Compare the headers with the replay, and apply a declared resignation or timeout."""
    headers = journal.headers
    status = headers.get("status", game.status).lower()
    if status in DECLARED_ENDS:
        game.end(Status(status))
    if status != game.status:
        hint = "" if status in tuple(Status) else f" (a status is one of {', '.join(Status)})"
        return _false_claim(journal, "status", game.status + hint)
    for name, found in (("score", game.score), ("n", game.n)):
        claimed = headers.get(name)
        if claimed is not None and not (is_number(claimed) and int(claimed) == found):
            return _false_claim(journal, name, found)
    return None


def _false_claim(journal: Journal, name: str, found: object) -> JournalFault:
    claimed = quoted(journal.headers[name])
    message = f"the header says {name} {claimed}, but the replay finds {found}"
    return JournalFault(FaultCode.MISMATCH, None, journal.line_of(name), message)
