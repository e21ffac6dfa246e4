# It draws twice and resigns, and notes each line that it is sent.
while read -r line; do
    echo "$line" >> heard.txt
    case "$line" in *status=playing*) ;; *) continue ;; esac
    if [ -n "$STALL" ] && [ "$(wc -l < heard.txt)" -gt 8 ]; then continue; fi
    case "$line" in *" n=2 "*) echo resign ;; *) echo d ;; esac
done
