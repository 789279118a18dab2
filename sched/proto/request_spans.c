#include "proto/request_spans.h"

#include "proto/request_fields.h"

#define MAX_NAME_BYTES 100
#define MAX_TAKEN_BYTES 1024

/* Whether a closing tag is the real one, to judge by what is around it. */
enum verdict {
    NOT_THE_END,
    THE_END_IF_LAST,
    THE_END,
};

/* `close` is the closing tag, `after` what follows it, and `end` the next such tag. */
typedef enum verdict end_judge(const char *close, const char *after, const char *end);

struct span raw_name(const char *at, const char *end)
{
    enum {
        LATER = 1,
        ANYWHERE
    };
    static const char places[256] = {['a' ... 'z'] = ANYWHERE,
                                     ['A' ... 'Z'] = ANYWHERE,
                                     ['_'] = ANYWHERE,
                                     ['0' ... '9'] = LATER,
                                     ['-'] = LATER,
                                     ['.'] = LATER};
    const char *stop = at + MIN(end - at, MAX_NAME_BYTES);
    const char *next = at;

    if (next < stop && places[(guchar)*next] == ANYWHERE)
        while (next < stop && places[(guchar)*next])
            next++;
    return (struct span){at, (size_t)(next - at)};
}

const char *raw_find_close(const char *at, const char *end, struct span name)
{
    for (; (at = memchr(at, '<', (size_t)(end - at))); at++)
        if (raw_is_close(at, end, name))
            return at;
    return NULL;
}

static const char *skip_space(const char *at, const char *end)
{
    while (at < end && g_ascii_isspace(*at))
        at++;
    return at;
}

const char *raw_skip_text(const char *at, const char *end, const char *text)
{
    size_t length = strlen(text);

    at = skip_space(at, end);
    return (size_t)(end - at) >= length && memcmp(at, text, length) == 0 ? at + length : NULL;
}

struct span raw_next_name(const char *at, const char *end)
{
    const char *name = raw_skip_text(at, end, "<");

    return name ? raw_name(name, end) : (struct span){at, 0};
}

const char *raw_skip_element(const char *at, const char *end)
{
    struct span name = raw_next_name(at, end);

    if (!name.length)
        return NULL;
    const char *after_empty = raw_skip_text(name.bytes + name.length, end, "/>");
    if (after_empty)
        return after_empty;
    const char *close = raw_find_close(name.bytes, end, name);
    return close ? close + name.length + 3 : NULL;
}

/* What follows `text` if only whole elements come before it; otherwise NULL. */
static const char *skip_elements_and(const char *at, const char *end, const char *text)
{
    for (; at; at = raw_skip_element(at, end)) {
        const char *after = raw_skip_text(at, end, text);

        if (after)
            return after;
    }
    return NULL;
}

static bool request_goes_on(const char *at, const char *end)
{
    return raw_next_name(at, end).length || raw_skip_text(at, end, "</" REQUEST_ROOT ">");
}

static const char *find_end(const char *at, const char *end, struct span name, end_judge *judge)
{
    const char *best = NULL;

    for (const char *close = raw_find_close(at, end, name), *next; close; close = next) {
        const char *after = close + name.length + 3;

        next = raw_find_close(after, end, name);
        enum verdict verdict = judge(close, after, next ? next : end);
        if (verdict == THE_END)
            return close;
        if (verdict == THE_END_IF_LAST)
            best = close;
    }
    return best;
}

/* `at` follows a </stderr_out>. Returns what follows the end of its result and any further results
 * without stderr, or NULL if the result does not end. */
static const char *skip_plain_results(const char *at, const char *end)
{
    const char *last = NULL;

    while (at && (at = skip_elements_and(at, end, "</result>"))) {
        last = at;
        at = raw_skip_text(at, end, "<result>");
        if (at && skip_elements_and(at, end, "<stderr_out>"))
            break;
    }
    return last;
}

bool raw_stderr_is_from_app(const char *at, const char *end)
{
    const char *version = raw_skip_text(at, end, "<core_client_version>");
    const char *text = version ? raw_skip_element(at, version + MIN(end - version, 100)) : at;

    return text && raw_skip_text(text, end, "<![CDATA[");
}

static enum verdict judge_bare_stderr(G_GNUC_UNUSED const char *close, const char *after,
                                      const char *end)
{
    after = skip_elements_and(after, end, "</result>");
    return after && request_goes_on(after, end) ? THE_END : NOT_THE_END;
}

const char *raw_bare_stderr_end(const char *at, const char *end)
{
    return find_end(at, end, span_of("stderr_out"), judge_bare_stderr);
}

/* Trickles come straight after the results, so a closing tag with the end of a trickle behind it
 * but no start is part of that trickle. */
const char *raw_last_stderr_end(const char *at, const char *end)
{
    const char *doubtful = NULL, *bound = end;
    bool trickles = false;

    for (const char *tag = end; (tag = memrchr(at, '<', (size_t)(tag - at)));) {
        trickles |= raw_is_close(tag, end, span_of("msg_from_host"));
        if (!raw_is_close(tag, end, span_of("stderr_out")))
            continue;
        const char *after = skip_plain_results(tag + strlen("</stderr_out>"), bound);

        if (after && (!trickles || raw_skip_text(after, bound, "<msg_from_host>")))
            return tag;
        if (after && !doubtful)
            doubtful = tag;
        bound = tag;
    }
    return doubtful;
}

static enum verdict judge_any_stderr(G_GNUC_UNUSED const char *close, const char *after,
                                     const char *end)
{
    after = skip_plain_results(after, end);
    after = after ? raw_skip_text(after, end, "<result>") : NULL;
    return after && skip_elements_and(after, end, "<stderr_out>") ? THE_END : NOT_THE_END;
}

static enum verdict judge_cdata_stderr(const char *close, const char *after, const char *end)
{
    while (g_ascii_isspace(close[-1]))
        close--;
    return memcmp(close - 3, "]]>", 3) == 0 ? judge_any_stderr(close, after, end) : NOT_THE_END;
}

const char *raw_stderr_end(const char *at, const char *last)
{
    const char *close =
        find_end(at, last, span_of("stderr_out"),
                 raw_stderr_is_from_app(at, last) ? judge_cdata_stderr : judge_any_stderr);

    return close ? close : last;
}

static enum verdict judge_trickle(G_GNUC_UNUSED const char *close, const char *after,
                                  const char *end)
{
    const char *next = raw_skip_text(after, end, "<msg_from_host>");

    if (next && raw_skip_text(next, end, "<result_name>") && raw_skip_element(next, end))
        return THE_END;
    return request_goes_on(after, end) ? THE_END_IF_LAST : NOT_THE_END;
}

const char *raw_trickle_end(const char *at, const char *end)
{
    return find_end(at, end, span_of("msg_from_host"), judge_trickle);
}

const char *raw_last_close(const char *at, const char *end, struct span name)
{
    const char *last = NULL;

    for (; (at = raw_find_close(at, end, name)); at++)
        last = at;
    return last;
}

bool raw_take_element(const char **at, const char *end, const char *name, struct span *value_r)
{
    struct span found = raw_next_name(*at, end);
    const char *value = found.bytes + found.length + 1;

    if (found.length != strlen(name) || memcmp(found.bytes, name, found.length) != 0 ||
        value > end || value[-1] != '>')
        return false;
    const char *close = raw_find_close(value, value + MIN(end - value, MAX_TAKEN_BYTES), found);
    if (!close)
        return false;
    *value_r = (struct span){value, (size_t)(close - value)};
    *at = close + found.length + 3;
    return true;
}

struct span raw_trickle_body(const char *at, const char *end)
{
    /* The client puts a line end before the bytes, and one with an indent after them. */
    if (at < end && *at == '\n')
        at++;
    const char *indent = end;
    while (indent > at && indent[-1] == ' ')
        indent--;
    if (indent > at && indent[-1] == '\n')
        end = indent - 1;
    return (struct span){at, (size_t)(end - at)};
}

const char *raw_prefs_end(const char *at, const char *end)
{
    struct span first = raw_next_name(at, end);

    if (first.length && field_child(&request_root, first))
        return at;
    for (const char *tag = at; (tag = memchr(tag, '<', (size_t)(end - tag))); tag++)
        if (raw_skip_text(tag, end, "<global_prefs_source_email_hash>") ||
            raw_skip_text(tag, end, "<cross_project_id>") ||
            raw_skip_text(tag, end, "<time_stats>") || raw_skip_text(tag, end, "<host_info>"))
            return tag;
    return at;
}
