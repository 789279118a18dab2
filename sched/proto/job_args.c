/* A Unix client splits at white space. A word that starts with a quote runs to the next quote of
 * that kind, and there are no escapes. The client also saves the line unescaped and reads it back
 * as XML when it restarts. */
#include "proto/job_args.h"

#include "base/text.h"
#include "model/job.h"

#define BLANKS " \t"
#define USE_A_FILE "; pass it in an input file"

bool job_args_append(GString *args, const char *word, bool for_windows, GError **error)
{
    bool has_double = strchr(word, '"');
    bool needs_quotes =
        strpbrk(word, BLANKS) || strstr(word, NO_BREAK_SPACE) || *word == '"' || *word == '\'';
    const char *quote = !needs_quotes ? "" : has_double ? "'" : "\"";

    if (!*word)
        return fail(error, ERROR_INPUT, "clients cannot pass an empty argument; leave it out");
    if (needs_quotes && has_double && strchr(word, '\''))
        return fail(error, ERROR_INPUT,
                    "clients cannot quote an argument that holds both ' and \"" USE_A_FILE);
    if (for_windows && (has_double || (needs_quotes && g_str_has_suffix(word, "\\"))))
        return fail(error, ERROR_INPUT,
                    "the app has a Windows version, and Windows would change an argument that "
                    "holds \" or is quoted and ends in \\" USE_A_FILE);
    if (args->len > 0)
        g_string_append_c(args, ' ');
    g_string_append(g_string_append(g_string_append(args, quote), word), quote);
    return true;
}

static bool starts_entity(const char *text)
{
    static const char *const starts[] = {"&lt;", "&gt;", "&quot;", "&apos;", "&amp;", "&#"};

    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        if (g_str_has_prefix(text, starts[i]))
            return true;
    return false;
}

static bool check_characters(const char *args, GError **error)
{
    for (const char *at = args; *at; at++) {
        if (*at == '<')
            return fail(error, ERROR_INPUT,
                        "args holds '<', and a client that restarts would lose the whole command "
                        "line" USE_A_FILE);
        if (*at == '&' && starts_entity(at))
            return fail(error, ERROR_INPUT,
                        "args holds an XML escape such as &amp; or &#, which a client that "
                        "restarts would decode" USE_A_FILE);
        if (g_ascii_iscntrl(*at) && *at != '\t')
            return fail(error, ERROR_INPUT,
                        "args holds a line break or another control character" USE_A_FILE);
    }
    return true;
}

static bool check_words(const char *args, GError **error)
{
    int words = 0;

    for (const char *at = args; *(at += strspn(at, BLANKS)); words++) {
        if (*at != '"' && *at != '\'') {
            size_t length = strcspn(at, BLANKS);

            if (g_strstr_len(at, (gssize)length, NO_BREAK_SPACE))
                return fail(error, ERROR_INPUT,
                            "args holds a no-break space, which does not separate words; type a "
                            "plain space, or put the word in quotes");
            at += length;
            continue;
        }
        const char *end = strchr(at + 1, *at);

        if (!end)
            return fail(error, ERROR_INPUT, "args opens a %c quote and does not close it", *at);
        if (end == at + 1)
            return fail(error, ERROR_INPUT,
                        "clients cannot pass an empty argument (%.2s); leave it out", at);
        at = end + 1;
    }
    if (words > JOB_MAX_ARGS_WORDS)
        return fail(error, ERROR_INPUT, "args has %d words, and clients take %d" USE_A_FILE, words,
                    JOB_MAX_ARGS_WORDS);
    return true;
}

bool job_args_check(const char *args, GError **error)
{
    size_t length = strlen(args);

    if (length > JOB_MAX_ARGS_BYTES)
        return fail(error, ERROR_INPUT, "args has %zu bytes, and clients take %d" USE_A_FILE,
                    length, JOB_MAX_ARGS_BYTES);
    return check_characters(args, error) && check_words(args, error);
}
