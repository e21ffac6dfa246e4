#!/bin/sh
# Plays the first legal move: cards go up before anything else, and the waste before a draw.
while read -r line; do
    case $line in
        *status=playing*legal=*) ;;
        *) continue ;; # A game's last position wants no answer.
    esac
    legal=${line#*legal=}
    move=${legal%%[, ]*}
    case $move in
        d | w-* | *-f) echo "$move" ;;
        *) echo resign ;; # Only moves between columns are left, and the first may go in circles.
    esac
done
