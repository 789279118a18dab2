/* One setting's name and value, to and from text. */
#include "proto/settings_table.h"

#include "base/suggest.h"
#include "base/text.h"
#include "proto/address.h"

#include <math.h>

static const char *const mode_names[] = {[BUDGET_APPLY] = "apply", [BUDGET_RECORD] = "record"};

static char *plain_name(const char *name)
{
    return g_strdelimit(g_strstrip(g_ascii_strdown(name, -1)), "- ", '_');
}

const struct setting *setting_find(const char *section, const char *key, GError **error)
{
    g_autofree char *wanted_section = plain_name(section);
    g_autofree char *wanted_key = plain_name(key);
    struct suggestion suggestion = {.typed = wanted_key};
    const struct setting *nearest = NULL;

    for (const struct setting *setting = setting_table; setting->key; setting++) {
        if (g_str_equal(setting->section, wanted_section) && g_str_equal(setting->key, wanted_key))
            return setting;
        suggestion_offer(&suggestion, setting->key);
        if (g_strcmp0(suggestion.best, setting->key) == 0 &&
            (!nearest || !g_str_equal(nearest->key, setting->key) ||
             setting->section[0] == wanted_section[0]))
            nearest = setting;
    }
    if (nearest)
        fail(error, ERROR_INPUT, "there is no setting '%s' under [%s]; did you mean %s under [%s]?",
             key, section, nearest->key, nearest->section);
    else
        fail(error, ERROR_INPUT, "there is no setting '%s' under [%s]; `tender settings` lists all",
             key, section);
    return NULL;
}

static const char *format_number(struct arena *arena, enum setting_kind kind, double number)
{
    static const struct {
        enum setting_kind kind;
        double factor;
        const char *name;
    } units[] = {
        {SETTING_BYTES, GIGABYTE, "G"}, {SETTING_BYTES, MEGABYTE, "M"}, {SETTING_BYTES, 1024, "K"},
        {SETTING_SECONDS, DAY, "d"},    {SETTING_SECONDS, HOUR, "h"},   {SETTING_SECONDS, 60, "m"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        if (units[i].kind == kind && number > 0 && fmod(number, units[i].factor) == 0)
            return arena_printf(arena, "%.15g%s", number / units[i].factor, units[i].name);
    }
    return arena_printf(arena, "%.15g%s", number, kind == SETTING_SECONDS ? "s" : "");
}

const char *setting_range(const struct setting *setting, struct arena *arena)
{
    if (setting->kind == SETTING_FLAG)
        return "yes or no";
    if (setting->kind == SETTING_MODE)
        return "apply or record";
    if (setting->max == 0)
        return "";
    return arena_printf(arena, "%s to %s", format_number(arena, setting->kind, setting->min),
                        format_number(arena, setting->kind, setting->max));
}

/* The position of text among words, whatever its letter case, or -1. */
static int word_index(const char *text, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (g_ascii_strcasecmp(text, words[i]) == 0)
            return (int)i;
    }
    return -1;
}

static bool parse_number(const struct setting *setting, const char *text, double *number_r)
{
    bool parsed = setting->kind == SETTING_BYTES     ? text_parse_bytes(text, number_r)
                  : setting->kind == SETTING_SECONDS ? text_parse_seconds(text, number_r)
                                                     : text_parse_real(text, number_r);

    /* "1.000" is a thousand to many people, so a count takes no point at all. */
    return parsed && *number_r >= setting->min && *number_r <= setting->max &&
           (setting->kind != SETTING_COUNT ||
            (!strchr(text, '.') && *number_r == floor(*number_r)));
}

static bool parse_bounded(const struct setting *setting, const char *text, void *field)
{
    static const char *const flags[] = {"no", "yes", "off", "on", "false", "true", "0", "1"};
    double number;
    int index;

    if (setting->kind == SETTING_FLAG) {
        if ((index = word_index(text, flags, G_N_ELEMENTS(flags))) >= 0)
            *(bool *)field = index % 2;
        return index >= 0;
    }
    if (setting->kind == SETTING_MODE) {
        if ((index = word_index(text, mode_names, G_N_ELEMENTS(mode_names))) >= 0)
            *(enum budget_mode *)field = (enum budget_mode)index;
        return index >= 0;
    }
    if (!parse_number(setting, text, &number))
        return false;
    if (setting->kind == SETTING_COUNT)
        *(int *)field = (int)number;
    else
        *(double *)field = number;
    return true;
}

static bool parse_value(const struct setting *setting, struct arena *arena, const char *text,
                        void *field, GError **error)
{
    g_autofree char *printable = text_printable(span_of(text), false);

    if (!g_str_equal(text, printable))
        return fail(error, ERROR_INPUT, "'%s' has a control character, or is not saved as UTF-8",
                    printable);
    if ((setting->kind == SETTING_URL || setting->kind == SETTING_ENDPOINT) && *text) {
        if (!(text = address_clean_url(arena, text, error)))
            return false;
        if (setting->kind == SETTING_ENDPOINT && address_url_path(text)[1])
            text = arena_copy(arena, text, strlen(text) - 1);
    }
    if (setting->kind <= SETTING_URL) {
        *(const char **)field = arena_text(arena, text);
        return true;
    }
    return parse_bounded(setting, text, field) ||
           fail(error, ERROR_INPUT, "'%s' will not do; give %s%s", text,
                setting->kind == SETTING_COUNT ? "a whole number, "
                : setting->max > 0             ? "a value, "
                                               : "",
                setting_range(setting, arena));
}

bool setting_parse(const struct setting *setting, struct arena *arena, const char *text,
                   struct settings *settings, GError **error)
{
    if (parse_value(setting, arena, text, (char *)settings + setting->offset, error))
        return true;
    g_prefix_error(error, "%s.%s: ", setting->section, setting->key);
    return false;
}

const char *setting_format(const struct setting *setting, struct arena *arena,
                           const struct settings *settings)
{
    const void *field = (const char *)settings + setting->offset;

    if (setting->kind <= SETTING_URL)
        return *(const char *const *)field;
    if (setting->kind == SETTING_FLAG)
        return *(const bool *)field ? "yes" : "no";
    if (setting->kind == SETTING_MODE)
        return mode_names[*(const enum budget_mode *)field];
    return format_number(arena, setting->kind,
                         setting->kind == SETTING_COUNT ? *(const int *)field
                                                        : *(const double *)field);
}
