"""A hand-in of two files, under the names that Canvas gives them."""

import sys

from strategy import choose

for line in sys.stdin:
    fields = dict(word.split("=", 1) for word in line.split()[1:])
    if fields["status"] == "playing":
        print(choose(fields["legal"].split(",")), flush=True)
