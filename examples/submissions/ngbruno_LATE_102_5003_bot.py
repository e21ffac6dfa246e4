"""A late hand-in that always draws, and so forfeits when the stock is empty."""

import sys

for line in sys.stdin:
    if "status=playing" in line:
        print("d", flush=True)
