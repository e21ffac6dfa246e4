"""Game ids, keys and tokens. Keys and tokens hold 128 random bits, so a fast hash is enough."""

import hashlib
import hmac
import secrets


def new_game_id() -> str:
    return "g" + secrets.token_hex(9)


def new_token() -> str:
    # The letter keeps a spreadsheet from reading it as a number.
    return "k" + secrets.token_hex(16)


def hashed(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="backslashreplace")).digest()


def matches(token: str | None, token_hash: bytes | None) -> bool:
    return token is not None and hmac.compare_digest(hashed(token), token_hash or bytes(32))
