"""Making the archives and e-mails that people send."""

import io
import tarfile
import zipfile
from email.message import EmailMessage

from tests.wire import ROOT

WIN = (ROOT / "examples" / "deal-1.aces").read_text()
SHORT = "seed: 1\nd w-11\nd d\n"


def zipped(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return data.getvalue()


def tarred(files, compression="", time=0):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=f"w:{compression}") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mtime = len(text), time
            archive.addfile(entry, io.BytesIO(text.encode()))
    return data.getvalue()


def mail(text="Hello!", attached=None, sender="Fay Wu <fay@example.org>", **options):
    message = EmailMessage()
    message["From"], message["Subject"] = sender, "My solutions"
    message.set_content(text, **options)
    for name, data in (attached or {}).items():
        if isinstance(data, bytes):
            message.add_attachment(data, "application", "octet-stream", filename=name)
        else:
            message.add_attachment(data, filename=name)
    return message
