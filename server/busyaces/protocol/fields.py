"""The type of each field that a request can carry, by the field's name."""

from busyaces import values
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.seeds import parse_seed
from busyaces.game.status import Status
from busyaces.protocol.addresses import parse_target
from busyaces.protocol.reply_style import Detail, Format, Switch
from busyaces.tournament.settings import MAX_DEALS, MAX_ROUNDS, SETTINGS
from busyaces.values import MAX_REASON, ValueType

MAX_SECRET = 1024


def _secret(text: str) -> str:
    if len(text) <= MAX_SECRET and text.isprintable():
        return text
    raise Refusal(
        ErrorCode.BAD_REQUEST, f"a key or token has at most {MAX_SECRET} printable characters"
    )


def _reason(text: str) -> str | None:
    if len(text) <= MAX_REASON and text.isprintable():
        return text.strip() or None
    raise Refusal(ErrorCode.BAD_REQUEST, f"a reason has at most {MAX_REASON} printable characters")


def _moves(text: str) -> list[str]:
    return [] if text == "-" else text.replace(",", " ").split()


_YES_OR_NO = ValueType("yes|no", lambda text: values.one_of("yes", "no").parse(text) == "yes")

FIELD_TYPES = {name: setting.type for name, setting in SETTINGS.items()} | {
    "after": ValueType("CURSOR", values.parse_game_id),
    "auto": values.one_of(*Switch),
    "before": ValueType("TIME", values.parse_time),
    "colour": values.one_of(*Switch),
    "deal": values.number(1, MAX_DEALS, "K"),
    "detail": values.one_of(*Detail),
    "existing": _YES_OR_NO,
    "force": _YES_OR_NO,
    "format": values.one_of(*Format),
    "game": ValueType("GAME", values.parse_game_id),
    "key": ValueType("KEY", _secret),
    "moves": ValueType("MOVES", _moves),
    "n": values.number(0, 10**20, "K"),
    "name": ValueType("NAME", values.parse_name),
    "player": ValueType("PLAYER", values.parse_name),
    "preview": _YES_OR_NO,
    "reason": ValueType("TEXT", _reason),
    "round": values.number(1, MAX_ROUNDS, "K"),
    "seed": ValueType("SEED", parse_seed),
    "status": values.one_of(Status.PLAYING, "any"),
    "subverb": ValueType("WORD", str.lower),
    "symbols": values.one_of(*Switch),
    "target": ValueType("TARGET", parse_target),
    "token": ValueType("TOKEN", _secret),
    "until": values.TIME,
    "variant": values.VARIANT,
    "verb": ValueType("VERB", str.lower),
}
