"""Runs a command with an empty session keyring: `own_keyring.py COMMAND...`

Bubblewrap passes on the user's, which may hold their Kerberos tickets or the key of their disk.
This starts with every sandbox, so it runs without site-packages.
"""

import ctypes
import errno
import os
import signal
import sys

# The number of the system call keyctl, from Linux's unistd.h for each kind of processor.
_KEYCTL = {"x86_64": 250, "aarch64": 219, "riscv64": 219, "loongarch64": 219}
_JOIN_SESSION_KEYRING = 1
_NO_KEYRINGS = (errno.ENOSYS, errno.EPERM)  # Where we may not use them, neither may a bot.


def main(command: list[str]) -> None:
    if keyctl := _KEYCTL.get(os.uname().machine):
        failed = ctypes.CDLL(None, use_errno=True).syscall(keyctl, _JOIN_SESSION_KEYRING, None) < 0
        if failed and (error := ctypes.get_errno()) not in _NO_KEYRINGS:
            sys.exit(f"cannot make a keyring: {os.strerror(error)}")
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)  # Python ignores these, and a bot would too.
    os.execv(command[0], command)


if __name__ == "__main__":
    main(sys.argv[1:])
