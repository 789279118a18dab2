#include "proto/request_clean.h"

#include "proto/request.h"
#include "proto/request_fields.h"
#include "proto/request_spans.h"

#define OPEN_ROOT "<" REQUEST_ROOT
#define CLOSE_ROOT "</" REQUEST_ROOT ">"
#define MAX_PROLOG_BYTES 4096
#define NAME_IS(name, literal)                                                                     \
    ((name).length == sizeof(literal) - 1 && memcmp((name).bytes, literal, (name).length) == 0)

/* Most bytes need no change, so they are copied in long runs, when a change or the end comes. */
struct cleaner {
    const char *start, *end;
    const char *uncopied;
    const char *last_stderr_end; /* set once an app's text has been met */
    bool prefs_seen;
    GString *xml;
    struct arena *arena;
    Spans *spans;
    GError *error;
};

/* Drops the bytes from `from` up to `to`, and writes text in their place. */
static void replace(struct cleaner *cleaner, const char *from, const char *to, const char *text)
{
    size_t run = (size_t)(from - cleaner->uncopied);

    if (cleaner->xml->len + run <= REQUEST_MAX_MARKUP_BYTES) {
        if (run)
            g_string_append_len(cleaner->xml, cleaner->uncopied, (gssize)run);
        for (; *text; text++)
            g_string_append_c(cleaner->xml, *text);
    } else if (!cleaner->error) {
        fail(&cleaner->error, ERROR_INPUT,
             "the request holds more than %s apart from stderr and trickles, which is the limit",
             text_bytes(REQUEST_MAX_MARKUP_BYTES).text);
    }
    cleaner->uncopied = to;
}

static bool starts_with(const char *at, const char *end, const char *text)
{
    return (size_t)(end - at) >= strlen(text) && memcmp(at, text, strlen(text)) == 0;
}

/* Whether the '&' at `at` starts one of XML's own entities, or the number of a legal byte. */
static bool is_reference(const char *at, const char *end)
{
    static const char *const named[] = {"&lt;", "&gt;", "&amp;", "&quot;", "&apos;"};
    int number = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(named); i++)
        if (starts_with(at, end, named[i]))
            return true;
    if (!starts_with(at, end, "&#"))
        return false;
    for (at += 2; at < end && g_ascii_isdigit(*at) && number < 256; at++)
        number = number * 10 + (*at - '0');
    return at < end && *at == ';' && number < 256 &&
           (number >= ' ' || number == '\t' || number == '\n' || number == '\r');
}

/* 1 for each byte that text cannot simply hold. */
static const char special[256] = {
    [0 ... 8] = 1, [11 ... 12] = 1, [14 ... 31] = 1,   ['&'] = 1,
    ['<'] = 1,     ['>'] = 1,       [128 ... 255] = 1,
};

static const char *skip_plain(const char *at, const char *end)
{
    while (at < end && !special[(guchar)*at])
        at++;
    return at;
}

static void mend_byte(struct cleaner *cleaner, const char *at)
{
    char text[8] = "?";

    if (*at == '&' && is_reference(at, cleaner->end))
        return;
    if ((guchar)*at >= 128)
        g_unichar_to_utf8((guchar)*at, text);
    replace(cleaner, at, at + 1,
            *at == '&'   ? "&amp;"
            : *at == '<' ? "&lt;"
            : *at == '>' ? "&gt;"
                         : text);
}

static void clean_text(struct cleaner *cleaner, const char *at, const char *end)
{
    for (; (at = skip_plain(at, end)) < end && !cleaner->error; at++)
        mend_byte(cleaner, at);
}

static bool starts_line(const struct cleaner *cleaner, const char *tag)
{
    while (tag > cleaner->start && (tag[-1] == ' ' || tag[-1] == '\t'))
        tag--;
    return tag > cleaner->start && tag[-1] == '\n';
}

/* If the line is "<name>...</name>", and name is no group, all between the two tags is text, and
 * the closing tag is returned. Otherwise NULL. */
static const char *value_line_close(const struct cleaner *cleaner, struct span name,
                                    const char *contents)
{
    if (!starts_line(cleaner, name.bytes - 1))
        return NULL;
    const char *line_end = memchr(contents, '\n', (size_t)(cleaner->end - contents));
    while (line_end && line_end > contents && g_ascii_isspace(line_end[-1]))
        line_end--;
    if (!line_end || (size_t)(line_end - contents) < name.length + 3)
        return NULL;
    const char *close = line_end - name.length - 3;
    return raw_is_close(close, line_end, name) && !field_has_group(&request_root, name) ? close
                                                                                        : NULL;
}

/* Writes the number under which raw is kept. */
static void lift(struct cleaner *cleaner, struct span raw)
{
    text_append_int(cleaner->xml, (int64_t)cleaner->spans->count);
    *LIST_ADD(cleaner->arena, *cleaner->spans) = raw;
}

static const char *drop(struct cleaner *cleaner, const char *contents, const char *close)
{
    if (close)
        replace(cleaner, contents, close, "");
    return close;
}

/* Keeps the next element as text if it is a short value of a report, and otherwise drops it. */
static const char *clean_report_field(struct cleaner *cleaner, const char *at)
{
    const struct field *report = field_child(&request_root, span_of("result"));
    struct span name = raw_next_name(at, cleaner->end), value;
    const struct field *field = name.length ? field_child(report, name) : NULL;

    if (!field || field->kind == FIELD_SPAN ||
        !raw_take_element(&at, cleaner->end, field->tag, &value))
        return drop(cleaner, at, raw_skip_element(at, cleaner->end));
    clean_text(cleaner, value.bytes, value.bytes + value.length);
    return at;
}

/* What lies between one stderr and the next may have been printed by an app to look like the
 * client's own tags. Whatever it holds, it is made well-formed and within the limits. */
static const char *clean_between_stderrs(struct cleaner *cleaner, const char *at)
{
    const char *end = cleaner->end;

    for (const char *next; at; at = next) {
        drop(cleaner, at, next = raw_skip_text(at, end, ""));
        at = next;
        if (starts_with(at, end, "<stderr_out>"))
            break;
        const char *closed = raw_skip_text(at, end, "</result>");

        if (!closed)
            next = clean_report_field(cleaner, at);
        else if ((next = raw_skip_text(closed, end, "<result>")))
            replace(cleaner, closed, next, "<result>");
        else
            return closed;
    }
    return at;
}

static const char *lift_stderr(struct cleaner *cleaner, const char *contents)
{
    if (!cleaner->last_stderr_end && raw_stderr_is_from_app(contents, cleaner->end) &&
        !(cleaner->last_stderr_end = raw_last_stderr_end(contents, cleaner->end)))
        return NULL;
    const char *last = cleaner->last_stderr_end;
    const char *close = !last              ? raw_bare_stderr_end(contents, cleaner->end)
                        : contents <= last ? raw_stderr_end(contents, last)
                                           : NULL;

    if (!drop(cleaner, contents, close))
        return NULL;
    lift(cleaner, (struct span){contents, (size_t)(close - contents)});
    return last ? clean_between_stderrs(cleaner, close + strlen("</stderr_out>")) : close;
}

/* Leaves the elements that the client wrote, and gives the app's bytes an element of their own. */
static const char *lift_trickle(struct cleaner *cleaner, const char *contents)
{
    static const char *const header[] = {"result_name", "time"};
    const char *close = raw_trickle_end(contents, cleaner->end);
    struct span value;

    if (!close)
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(header); i++)
        if (raw_take_element(&contents, close, header[i], &value))
            clean_text(cleaner, value.bytes, value.bytes + value.length);
    replace(cleaner, contents, close, "<body>");
    lift(cleaner, raw_trickle_body(contents, close));
    g_string_append(cleaner->xml, "</body>");
    return close;
}

/* Most of a request is indents and lines that are not read. Leaving them out halves libxml2's work.
 */
static const char *pass_plain_line(struct cleaner *cleaner, struct span name, const char *line_end)
{
    const char *tag = name.bytes - 1;
    const char *next = line_end + 1;

    while (next < cleaner->end && *next == ' ')
        next++;
    replace(cleaner, tag < cleaner->uncopied || field_may_exist(name) ? line_end : tag, next, "");
    return next;
}

/* Takes the contents of an element if they are not markup. Returns where markup goes on, or NULL
 * if the element does not end. */
static const char *clean_contents(struct cleaner *cleaner, struct span name, const char *contents)
{
    const char *end = cleaner->end;

    if (NAME_IS(name, "stderr_out"))
        return lift_stderr(cleaner, contents);
    if (NAME_IS(name, "msg_from_host"))
        return lift_trickle(cleaner, contents);
    if (NAME_IS(name, "client_opaque") || NAME_IS(name, "time_stats_log") ||
        NAME_IS(name, "job_log"))
        return drop(cleaner, contents, raw_last_close(contents, end, name));

    const char *close = skip_plain(contents, end);
    if (raw_is_close(close, end - 1, name) && close[name.length + 3] == '\n')
        return pass_plain_line(cleaner, name, close + name.length + 3);

    close = value_line_close(cleaner, name, contents);
    if (close) {
        clean_text(cleaner, contents, close);
        return close;
    }
    if (NAME_IS(name, "cmdline") || NAME_IS(name, "error_msg"))
        return drop(cleaner, contents, raw_find_close(contents, end, name));
    return contents;
}

/* The '>' that ends a tag, or NULL if what looked like one is text. Attributes are dropped. */
static const char *clean_tag_end(struct cleaner *cleaner, const char *after_name)
{
    const char *at = after_name;

    if (at < cleaner->end && g_ascii_isspace(*at))
        while (at < cleaner->end && *at != '>' && *at != '<')
            at++;
    else if (at < cleaner->end && *at == '/')
        at++;
    if (at == cleaner->end || *at != '>')
        return NULL;
    if (at > after_name)
        replace(cleaner, after_name, at, at[-1] == '/' ? "/" : "");
    return at;
}

/* Takes what starts at a '<'. Returns where markup goes on, or NULL after an error. */
static const char *clean_tag(struct cleaner *cleaner, const char *tag)
{
    bool closing = tag + 1 < cleaner->end && tag[1] == '/';
    struct span name = raw_name(tag + 1 + closing, cleaner->end);
    const char *last = name.length ? clean_tag_end(cleaner, name.bytes + name.length) : NULL;

    if (!last) {
        mend_byte(cleaner, tag);
        return tag + 1;
    }
    if (closing && !cleaner->prefs_seen && NAME_IS(name, "working_global_preferences")) {
        cleaner->prefs_seen = true;
        return drop(cleaner, last + 1, raw_prefs_end(last + 1, cleaner->end));
    }
    if (closing || last[-1] == '/')
        return last + 1;
    const char *next = clean_contents(cleaner, name, last + 1);
    if (!next && !cleaner->error)
        fail(&cleaner->error, ERROR_INPUT, "the request is damaged: a <%.*s> in it does not end",
             (int)name.length, name.bytes);
    return next;
}

/* The root element, from its opening tag to the end of its closing tag. */
static bool find_root(struct span body, struct span *root_r, GError **error)
{
    const char *end = body.bytes + body.length;
    size_t prolog_bytes = MIN(body.length, MAX_PROLOG_BYTES);

    while (end > body.bytes && (g_ascii_isspace(end[-1]) || !end[-1]))
        end--;
    if (end == body.bytes)
        return fail(error, ERROR_INPUT, "the request is empty");
    const char *root = memmem(body.bytes, prolog_bytes, OPEN_ROOT, strlen(OPEN_ROOT));
    if (root)
        prolog_bytes = (size_t)(root - body.bytes);
    if (memmem(body.bytes, prolog_bytes, "<!DOCTYPE", strlen("<!DOCTYPE")))
        return fail(error, ERROR_INPUT, "the request has a DOCTYPE; DTDs and entities are refused");
    if (!root)
        return fail(error, ERROR_INPUT, "this is not a request: it has no " OPEN_ROOT "> tag");
    if (!starts_with(end - MIN((size_t)(end - root), strlen(CLOSE_ROOT)), end, CLOSE_ROOT))
        return fail(error, ERROR_INPUT,
                    "the request was cut off: its %zu bytes do not end with " CLOSE_ROOT,
                    body.length);
    *root_r = (struct span){root, (size_t)(end - root)};
    return true;
}

bool request_clean(struct arena *arena, struct span body, GString *xml, Spans *spans,
                   GError **error)
{
    struct span root = {0};

    if (!body.length)
        body = span_of("");
    if (!find_root(body, &root, error))
        return false;
    const char *at = root.bytes;
    const char *end = at + root.length;
    struct cleaner cleaner = {
        .start = at, .end = end, .uncopied = at, .xml = xml, .arena = arena, .spans = spans};

    while (!cleaner.error && (at = skip_plain(at, end)) < end) {
        if (*at == '<')
            at = clean_tag(&cleaner, at);
        else
            mend_byte(&cleaner, at++);
    }
    replace(&cleaner, end, end, "");
    if (cleaner.error)
        g_propagate_error(error, cleaner.error);
    return !cleaner.error;
}
