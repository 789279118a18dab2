#include "proto/request_spans.h"

#include "proto/request_fields.h"

#define MAX_NAME_BYTES 100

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

/* What follows `text` if that comes next, after any white space; otherwise NULL. */
static const char *skip_text(const char *at, const char *end, const char *text)
{
    size_t length = strlen(text);

    at = skip_space(at, end);
    return (size_t)(end - at) >= length && memcmp(at, text, length) == 0 ? at + length : NULL;
}

/* The name of the opening tag that comes next; of length 0 if none does. */
static struct span next_name(const char *at, const char *end)
{
    const char *name = skip_text(at, end, "<");

    return name ? raw_name(name, end) : (struct span){at, 0};
}

/* What follows the element that comes next, or NULL if no whole one does. */
static const char *skip_element(const char *at, const char *end)
{
    struct span name = next_name(at, end);

    if (!name.length)
        return NULL;
    const char *after_empty = skip_text(name.bytes + name.length, end, "/>");
    if (after_empty)
        return after_empty;
    const char *close = raw_find_close(name.bytes, end, name);
    return close ? close + name.length + 3 : NULL;
}

/* What follows `text` if only whole elements come before it; otherwise NULL. */
static const char *skip_elements_and(const char *at, const char *end, const char *text)
{
    for (; at; at = skip_element(at, end)) {
        const char *after = skip_text(at, end, text);

        if (after)
            return after;
    }
    return NULL;
}

static bool request_goes_on(const char *at, const char *end)
{
    return next_name(at, end).length || skip_text(at, end, "</" REQUEST_ROOT ">");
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

/* What follows the </result> that must come after a </stderr_out>, or NULL. */
static const char *skip_end_of_result(const char *at, const char *end)
{
    at = skip_elements_and(at, end, "</result>");
    return at && request_goes_on(at, end) ? at : NULL;
}

static enum verdict judge_bare_stderr(G_GNUC_UNUSED const char *close, const char *after,
                                      const char *end)
{
    return skip_end_of_result(after, end) ? THE_END : NOT_THE_END;
}

/* A client sends its results one after another, so the real end is followed by the whole start of
 * another result, or else it is the last. */
static enum verdict judge_cdata_stderr(const char *close, const char *after, const char *end)
{
    while (g_ascii_isspace(close[-1]))
        close--;
    after = memcmp(close - 3, "]]>", 3) == 0 ? skip_end_of_result(after, end) : NULL;
    if (!after)
        return NOT_THE_END;
    for (const char *result; after && (result = skip_text(after, end, "<result>"));) {
        if (skip_elements_and(result, end, "<stderr_out>"))
            return THE_END;
        after = skip_elements_and(result, end, "</result>");
    }
    return THE_END_IF_LAST;
}

const char *raw_stderr_end(const char *at, const char *end)
{
    const char *version = skip_text(at, end, "<core_client_version>");
    const char *text = version ? skip_element(at, version + MIN(end - version, 100)) : at;
    bool cdata = text && skip_text(text, end, "<![CDATA[");

    return find_end(at, end, span_of("stderr_out"), cdata ? judge_cdata_stderr : judge_bare_stderr);
}

static enum verdict judge_trickle(G_GNUC_UNUSED const char *close, const char *after,
                                  const char *end)
{
    const char *next = skip_text(after, end, "<msg_from_host>");

    if (next && skip_text(next, end, "<result_name>") && skip_element(next, end))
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
    struct span found = next_name(*at, end);
    const char *value = found.bytes + found.length + 1;

    if (found.length != strlen(name) || memcmp(found.bytes, name, found.length) != 0 ||
        value > end || value[-1] != '>')
        return false;
    const char *close = raw_find_close(value, end, found);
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
    struct span first = next_name(at, end);

    if (first.length && field_child(&request_root, first))
        return at;
    for (const char *tag = at; (tag = memchr(tag, '<', (size_t)(end - tag))); tag++)
        if (skip_text(tag, end, "<global_prefs_source_email_hash>") ||
            skip_text(tag, end, "<cross_project_id>") || skip_text(tag, end, "<time_stats>") ||
            skip_text(tag, end, "<host_info>"))
            return tag;
    return at;
}
