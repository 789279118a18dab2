#include "proto/stderr_text.h"

#define APP_PART "<stderr_txt>"
#define ESCAPE_BYTES (sizeof "&#128;" - 1)

static bool starts(const char *at, const char *end, const char *prefix)
{
    size_t length = strlen(prefix);

    return (size_t)(end - at) >= length && memcmp(at, prefix, length) == 0;
}

/* The byte for which a client wrote the "&#NNN;" here, or 0. It escapes only those above 127. */
static int escaped_byte(const char *at, const char *end)
{
    int byte = 0;

    if (!starts(at, end, "&#") || (size_t)(end - at) < ESCAPE_BYTES || at[5] != ';')
        return 0;
    for (int i = 2; i < 5; i++) {
        if (!g_ascii_isdigit(at[i]))
            return 0;
        byte = 10 * byte + g_ascii_digit_value(at[i]);
    }
    return byte > 127 && byte < 256 ? byte : 0;
}

char *stderr_text(struct span stored)
{
    g_autoptr(GString) bytes = g_string_sized_new(stored.length);
    const char *end = stored.bytes + stored.length;
    bool in_app_part = false;

    for (const char *at = stored.bytes; at < end; at++) {
        int byte = in_app_part ? escaped_byte(at, end) : 0;

        in_app_part = in_app_part || starts(at, end, APP_PART);
        if (byte)
            at += ESCAPE_BYTES - 1;
        if (!starts(at, end, "\r\n"))
            g_string_append_c(bytes, byte ? (char)byte : *at);
    }
    g_autofree char *safe = g_strstrip(text_printable((struct span){bytes->str, bytes->len}, true));
    GString *text = g_string_new(safe);

    if (g_str_has_suffix(safe, "\n]]>") && g_string_replace(text, "<![CDATA[\n", "", 1))
        g_string_truncate(text, text->len - strlen("\n]]>"));
    return g_string_free(text, FALSE);
}
