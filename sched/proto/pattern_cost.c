#include "proto/pattern_cost.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

/* Past every limit, and far enough from infinity to be multiplied. */
#define HUGE_COST 1e9

/* A part of a pattern. Its counts are of paths that read nothing, between the best two places. */
struct piece {
    double bytes;
    double through, from_start, to_end, within;
};

static const struct piece nothing = {0, 1, 1, 1, 1}, byte = {1, 0, 1, 1, 1},
                          anchor = {1, 2, 2, 2, 2};

static double product(double a, double b)
{
    return fmin(a * b, HUGE_COST);
}

static struct piece sequence(struct piece a, struct piece b)
{
    return (struct piece){
        .bytes = a.bytes + b.bytes,
        .through = product(a.through, b.through),
        .from_start = fmax(a.from_start, product(a.through, b.from_start)),
        .to_end = fmax(b.to_end, product(a.to_end, b.through)),
        .within = fmax(fmax(a.within, b.within), product(a.to_end, b.from_start)),
    };
}

static struct piece either(struct piece a, struct piece b)
{
    double through = a.through + b.through;

    return (struct piece){
        .bytes = a.bytes + b.bytes,
        .through = through,
        .from_start = fmax(through, fmax(a.from_start, b.from_start)),
        .to_end = fmax(through, fmax(a.to_end, b.to_end)),
        .within = fmax(through, fmax(a.within, b.within)),
    };
}

/* Each turn of a loop that can read nothing multiplies the paths, as a copy does. */
static struct piece loop(struct piece body)
{
    struct piece turns = either(nothing, sequence(body, sequence(body, body)));

    turns.bytes = body.bytes;
    /* Such a loop is also walked again from each place in it. */
    if (body.through > 0)
        turns.within = fmax(turns.within, body.bytes);
    return turns;
}

/* most is below 0 for no end. The result is its copies, or at least one, one after another. */
static struct piece repeat(struct piece body, double least, double most)
{
    struct piece all = most < 0 ? loop(body) : nothing;
    double copies = fmax(least, most);

    /* Doubling keeps a huge count quick. */
    for (int optional = 0; optional <= 1; optional++) {
        struct piece power = optional ? either(nothing, body) : body;
        unsigned count = (unsigned)fmin(optional ? copies - least : least, HUGE_COST);

        for (; count > 0; count /= 2, power = sequence(power, power))
            all = count % 2 ? sequence(power, all) : all;
    }
    all.bytes = product(body.bytes, fmax(1, copies + (most < 0)));
    all.within = fmax(all.within, body.within);
    return all;
}

/* Moves past one of "*", "+", "?" and "{2,5}". */
static struct piece read_repeat(const char **at, struct piece body)
{
    char sign = *(*at)++, *end;

    if (sign != '{') {
        body = repeat(body, sign == '+', sign == '?' ? 1 : -1);
        body.bytes += sign != '+';
        return body;
    }
    double least = (double)g_ascii_strtoull(*at, &end, 10), most = least;

    if (*end == ',')
        most = g_ascii_isdigit(*++end) ? (double)g_ascii_strtoull(end, &end, 10) : -1;
    *at = end + (*end == '}');
    return repeat(body, least, most);
}

/* An atom is one byte, an escape, or a set such as "[^]a[:digit:]]". */
static const char *last_byte_of_atom(const char *at)
{
    if (*at != '[')
        return at + (*at == '\\' && at[1]);
    const char *next = at + 1 + (at[1] == '^');

    for (next += *next == ']'; *next && *next != ']'; next++) {
        const char *end = *next == '[' && next[1] && strchr(":.=", next[1])
                              ? strstr(next + 2, (char[]){next[1], ']', 0})
                              : NULL;

        next = end ? end + 1 : next;
    }
    return next - !*next;
}

/* A back-reference can be empty too, and regcomp follows it in the same way. */
static bool is_anchor(const char *at)
{
    return *at == '^' || *at == '$' || (*at == '\\' && strchr("bB<>`'123456789", at[1]));
}

static struct piece read_alternatives(const char **at, bool in_group);

static struct piece read_atom(const char **at)
{
    const char *start = *at;

    *at = last_byte_of_atom(start) + 1;
    if (*start != '(')
        return is_anchor(start) ? anchor : byte;
    struct piece group = read_alternatives(at, true);

    *at += **at == ')';
    group.bytes += 2;
    return group;
}

static struct piece read_branch(const char **at, bool in_group)
{
    struct piece branch = nothing;

    while (**at && **at != '|' && !(in_group && **at == ')')) {
        struct piece piece = read_atom(at);

        while (**at && strchr("*+?{", **at))
            piece = read_repeat(at, piece);
        branch = sequence(branch, piece);
    }
    return branch;
}

static struct piece read_alternatives(const char **at, bool in_group)
{
    struct piece all = read_branch(at, in_group);

    while (**at == '|') {
        ++*at;
        all = either(all, read_branch(at, in_group));
        all.bytes++;
    }
    return all;
}

struct pattern_cost pattern_cost(const char *text)
{
    struct piece all = read_alternatives(&text, false);

    return (struct pattern_cost){all.bytes, all.within};
}
