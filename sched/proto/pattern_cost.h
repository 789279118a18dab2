/* What regcomp would make of a POSIX extended regular expression, worked out without calling it. */
#pragma once

struct pattern_cost {
    /* It writes out a copy for each count of a repeat, so "((a{255}){255}){255}" takes gigabytes.
     * This is an upper bound on the length of the pattern written out. */
    double bytes;
    /* It follows every way of getting from one place to another without reading a byte, so
     * "(^|$){100}" never finishes. This is the most between any two places, where one that passes
     * an anchor counts twice. */
    double empty_paths;
};

/* Takes any text, in time that is linear in its length. It recurses once for each open group. */
struct pattern_cost pattern_cost(const char *text);
