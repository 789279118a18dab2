# Checks that includes run one way, and that SQL stays in db/.
# Usage: awk -f tests/layers.awk docs/architecture.md SOURCES...

function folder_of(path) {
    sub(/[^\/]*$/, "", path)
    return path
}

function complain(message) {
    print FILENAME ":" FNR ": " message
    failed = 1
}

# The table's rows: | LAYER | `FOLDER/`, `FOLDER/` | ...
NR == FNR {
    if (split($0, cells, "|") > 3 && cells[2] ~ /^ [0-9]+ $/)
        for (i = split(cells[3], words, "`") - 1; i > 0; i -= 2)
            layer[words[i]] = cells[2] + 0
    next
}

FNR == 1 {
    here = folder_of(FILENAME)
    if (!(here in layer))
        complain(here " has no row in the table of " ARGV[1])
}

/^#include "/ && here in layer {
    split($0, words, "\"")
    there = folder_of(words[2])
    if (!(there in layer))
        there = "sched/" there
    if (there == here)
        next
    if (!(there in layer) || layer[there] >= layer[here])
        complain(words[2] " is not in a layer below " here "; see " ARGV[1])
    else if (words[2] == "db/sql.h")
        complain("SQL belongs in db/")
}

END {
    exit failed
}
