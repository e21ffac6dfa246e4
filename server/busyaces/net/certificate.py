"""The server's TLS certificate, which can be read again while the server runs."""

import ssl

from busyaces.text import describe_os_error

# OpenSSL gives the second when the key is not even of the certificate's kind.
_WRONG_KEY = ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED")


class Certificate:
    def __init__(self, path: str, key_path: str | None) -> None:
        self.path = path
        self._key_path = key_path
        self.load()

    def load(self) -> None:
        """Use the files for connections to come. After an OSError, nothing has changed."""
        # A failed load can leave a context with no key, so the one in use is never loaded into.
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        try:
            for path in filter(None, (self.path, self._key_path)):
                open(path, "rb").close()  # OpenSSL would not say which file it cannot read.
            context.load_cert_chain(self.path, self._key_path, password="")
        except OSError as error:
            raise OSError(f"cannot use --tls-cert and --tls-key: {_cause(error)}") from None
        self.context = context


def _cause(error: OSError) -> str:
    if not isinstance(error, ssl.SSLError):
        return describe_os_error(error)
    if error.reason in _WRONG_KEY:
        return "the key does not match the certificate"
    return "they are not a PEM certificate and its unencrypted key"
