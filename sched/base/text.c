#include "base/text.h"

#include <math.h>
#include <stdio.h>

void text_append_int(GString *text, int64_t value)
{
    char digits[24];
    char *end = digits + sizeof digits;
    char *start = end;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;

    do
        *--start = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *--start = '-';
    g_string_append_len(text, start, end - start);
}

void text_append_real(GString *text, double value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];

    if (!isfinite(value))
        value = 0;
    if (fabs(value) < 1e18 && value == floor(value))
        text_append_int(text, (int64_t)value);
    else
        g_string_append(text, g_ascii_formatd(digits, sizeof digits, "%.15g", value));
}

struct unit {
    const char *spellings; /* each between spaces */
    double factor;
};

static bool parse_with_units(const char *text, const struct unit *units, double *value_r)
{
    char *end;
    double number = g_ascii_strtod(text, &end);

    if (end == text || strpbrk(text, "xX"))
        return false;
    if (*end) {
        g_autofree char *name = g_strstrip(g_ascii_strdown(end, -1));
        g_autofree char *word = g_strconcat(" ", name, " ", NULL);

        while (*name && units->spellings && (strchr(name, ' ') || !strstr(units->spellings, word)))
            units++;
        if (*name)
            number = units->spellings ? number * units->factor : NAN;
    }
    if (!isfinite(number) || number < 0)
        return false;
    *value_r = number;
    return true;
}

bool text_parse_real(const char *text, double *value_r)
{
    return parse_with_units(text, &(struct unit){0}, value_r);
}

bool text_parse_bytes(const char *text, double *bytes_r)
{
    static const struct unit units[] = {
        {" b ", 1},
        {" k kb kib ", 1024},
        {" m mb mib ", MEGABYTE},
        {" g gb gib ", GIGABYTE},
        {" t tb tib ", 1024 * GIGABYTE},
        {0},
    };

    return parse_with_units(text, units, bytes_r);
}

bool text_parse_seconds(const char *text, double *seconds_r)
{
    static const struct unit units[] = {
        {" s sec second seconds ", 1},
        {" m min minute minutes ", 60},
        {" h hour hours ", HOUR},
        {" d day days ", DAY},
        {0},
    };

    return parse_with_units(text, units, seconds_r);
}

static struct phrase phrase_of(double value, const char *unit)
{
    struct phrase phrase;

    if (value >= 100 && value < 1e9)
        snprintf(phrase.text, sizeof phrase.text, "%.0f %s", value, unit);
    else
        snprintf(phrase.text, sizeof phrase.text, "%.3g %s", value, unit);
    return phrase;
}

struct phrase text_bytes(double bytes)
{
    static const char *const names[] = {"bytes", "KB", "MB", "GB", "TB"};
    size_t unit = 0;

    for (; bytes >= 1024 && unit + 1 < G_N_ELEMENTS(names); unit++)
        bytes /= 1024;
    return phrase_of(bytes, names[unit]);
}

struct phrase text_seconds(double seconds)
{
    if (seconds >= 2 * DAY)
        return phrase_of(seconds / DAY, "days");
    if (seconds >= 2 * HOUR)
        return phrase_of(seconds / HOUR, "h");
    return seconds >= 120 ? phrase_of(seconds / 60, "min") : phrase_of(seconds, "s");
}

char *text_printable(struct span raw, bool keep_lines)
{
    g_autofree char *valid = g_utf8_make_valid(raw.length ? raw.bytes : "", (gssize)raw.length);
    GString *text = g_string_sized_new(raw.length);

    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        bool kept = !g_unichar_iscntrl(c) || (keep_lines && (c == '\n' || c == '\t'));

        g_string_append_unichar(text, kept ? c : '?');
    }
    return g_string_free(text, FALSE);
}

bool text_is_one_line(const char *text)
{
    g_autofree char *printable = text_printable(span_of(text), false);

    return g_str_equal(text, printable);
}

const char *text_skip_byte_order_mark(const char *text)
{
    return g_str_has_prefix(text, BYTE_ORDER_MARK) ? text + strlen(BYTE_ORDER_MARK) : text;
}

bool text_is_name(const char *text)
{
    size_t length = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._+-=,@");

    return length > 0 && length <= NAME_MAX_BYTES && !text[length] && text[0] != '.' &&
           text[0] != '-' && !strstr(text, "..");
}
