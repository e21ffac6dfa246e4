"""Self-signed certificates for 127.0.0.1."""

import subprocess

from tests.postgres import program


def make_certificate(folder, name="test", kind="rsa:2048"):
    """Gives the paths of the certificate and its key."""
    cert, key = folder / f"{name}.pem", folder / f"{name}.key"
    request = (
        f"req -x509 -newkey {kind} -nodes -subj /CN={name} -addext subjectAltName=IP:127.0.0.1"
    )
    command = [program("openssl"), *request.split(), "-out", cert, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    return cert, key
