"""How folders of formats 1 and 2 are read. No other code knows that there were such formats."""

import msgspec

from busyaces.tournament.choices import Kind
from busyaces_client.results.manifest import (
    JUDGED,
    HostedManifest,
    JudgedManifest,
    LocalManifest,
    Manifest,
)

OLDER_FORMATS = (1, 2)


class _Marks(msgspec.Struct):
    """Their manifests name no `source`, but these fields tell it."""

    kind: Kind
    name: str | None = None
    closed: str | None = None


def upgraded(text: str) -> tuple[Manifest, list[str]]:
    """The manifest, and the columns of the standings.csv beside it, which never had `cost`."""
    marks = msgspec.json.decode(text, type=_Marks)
    manifest: Manifest
    if marks.kind is Kind.LOCAL:
        manifest = msgspec.json.decode(text, type=LocalManifest)
    elif marks == _Marks(Kind.OPEN, JUDGED, closed=None):
        manifest = msgspec.json.decode(text, type=JudgedManifest)
    else:
        manifest = msgspec.json.decode(text, type=HostedManifest)
    return manifest, [name for name in manifest.standings_columns if name != "cost"]
