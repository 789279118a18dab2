#include "account/terms.h"

#include "account/refusal.h"
#include "base/text.h"

#include <errno.h>
#include <sys/stat.h>

static bool read_text(const char *path, char **text_r, GError **error)
{
    struct stat status;
    gsize length;

    if (stat(path, &status) != 0)
        return errno == ENOENT || fail_errno(error, "cannot read " PATH_TERMS);
    if (status.st_size > TERMS_MAX_BYTES)
        return fail(error, ERROR_SYSTEM, TERMS_TOO_LONG);
    return g_file_get_contents(path, text_r, &length, error) &&
           (g_utf8_validate_len(*text_r, length, NULL) ||
            fail(error, ERROR_SYSTEM, PATH_TERMS " is not UTF-8; save it as UTF-8"));
}

const char *terms_read(struct arena *arena, const char *dir, GError **error)
{
    g_autofree char *raw = NULL;

    if (!read_text(arena_printf(arena, "%s/" PATH_TERMS, dir), &raw, error))
        return NULL;
    g_autoptr(GString) text = g_string_new(raw);

    g_string_replace(text, BYTE_ORDER_MARK, "", 0);
    g_string_replace(text, "\r\n", "\n", 0);
    g_strdelimit(text->str, "\r", '\n');
    return g_strstrip(arena_own(arena, text_printable(span_of(text->str), true), g_free));
}

const char *terms_for_sign_up(struct arena *arena, const struct settings *settings, GError **error)
{
    g_autoptr(GError) fault = NULL;
    const char *terms = settings->accounts.signup ? terms_read(arena, ".", &fault) : NULL;

    if (fault)
        g_warning("nobody can sign up: %s", fault->message);
    if (!terms)
        g_set_error_literal(error, ACCOUNT_ERROR, ACCOUNT_SIGNUP_CLOSED,
                            fault
                                ? "nobody can join until the project's admins mend its terms of use"
                                : "this project takes new volunteers by invitation; ask the people "
                                  "who run it for an account");
    return terms;
}
