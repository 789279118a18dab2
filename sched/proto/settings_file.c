#include "proto/settings_file.h"

#include "base/text.h"
#include "proto/address.h"
#include "proto/settings_table.h"

#define COMMENT_COLUMNS 78

void settings_defaults(struct settings *settings_r)
{
    g_autoptr(Arena) scratch = arena_new();

    *settings_r = (struct settings){0};
    for (const struct setting *setting = setting_table; setting->key; setting++) {
        if (setting->kind <= SETTING_URL)
            *(const char **)((char *)settings_r + setting->offset) = setting->initial;
        else if (!setting_parse(setting, scratch, setting->initial, settings_r, NULL))
            g_error("the default of %s is out of bounds", setting->key);
    }
}

static bool check_full_path(const char *name, const char *path, GError **error)
{
    return !*path || g_path_is_absolute(path) ||
           fail(error, ERROR_INPUT, "%s must be a full path, from /", name);
}

static bool check_database(const struct settings *settings, GError **error)
{
    const char *host = settings->database.host;

    if (!g_regex_match_simple("^[A-Za-z0-9_]{1,64}$", settings->database.name, 0, 0))
        return fail(error, ERROR_INPUT, "database.name takes 1 to 64 letters, digits and _");
    if (*settings->database.socket && *host)
        return fail(error, ERROR_INPUT, "set database.socket or database.host, not both");
    if (*host && !g_regex_match_simple("^[[\\w][][\\w.:, -]*$", host, 0, 0))
        return fail(error, ERROR_INPUT, "database.host must be like db1 or db1, db2, db3:3307");
    return check_full_path("database.socket", settings->database.socket, error) &&
           check_full_path("database.password_file", settings->database.password_file, error) &&
           check_full_path("database.tls_ca", settings->database.tls_ca, error);
}

static bool check_network(const char *name, const char *text, GError **error)
{
    g_autoptr(GInetAddressMask) mask = g_inet_address_mask_new_from_string(text, NULL);

    return mask || !*text ||
           fail(error, ERROR_INPUT, "%s: '%s' is not like 127.0.0.1 or 10.0.0.0/8", name, text);
}

static bool check_web(const struct settings *settings, GError **error)
{
    g_auto(GStrv) monitors = g_strsplit_set(settings->web.monitors, " \t,", -1);

    for (char **monitor = monitors; *monitor; monitor++)
        if (!check_network("web.monitors", *monitor, error))
            return false;
    return check_network("web.proxy", settings->web.proxy, error);
}

bool settings_check(const struct settings *settings, GError **error)
{
    if (!*settings->project.url)
        return fail(error, ERROR_INPUT, "project.url is missing; add 'url = ...' under [project]");
    if (!*settings->project.name || strlen(settings->project.name) > 200)
        return fail(error, ERROR_INPUT, "project.name takes 1 to 200 bytes");
    if (!check_database(settings, error) || !check_web(settings, error))
        return false;
    if (!settings->web.own_nginx)
        return true;
    g_autoptr(GPtrArray) listeners = address_listeners(settings, error);
    return listeners != NULL;
}

bool settings_assign(struct arena *arena, const char *assignment, struct settings *settings,
                     GError **error)
{
    g_auto(GStrv) sides = g_strsplit(assignment, "=", 2);
    char *dot = sides[0] && sides[1] ? strchr(sides[0], '.') : NULL;

    if (!dot)
        return fail(error, ERROR_INPUT, "'%s' is not like scheduler.threads=64", assignment);
    *dot = '\0';
    const struct setting *setting = setting_find(sides[0], dot + 1, error);
    return setting && setting_parse(setting, arena, g_strstrip(sides[1]), settings, error);
}

static char *without(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex =
        g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW | G_REGEX_NEWLINE_LF, 0, NULL);

    return g_regex_replace_literal(regex, text, -1, 0, "", 0, NULL);
}

/* Takes off a trailing comment and a pair of quotes. */
static const char *bare_value(struct arena *arena, const struct setting *setting, const char *raw)
{
    g_autoptr(GRegex) in_quotes =
        g_regex_new("^\\s*([\"'])(.*)\\1\\s*(?:[#;].*)?$", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (g_regex_match(in_quotes, raw, 0, &match))
        return arena_own(arena, g_match_info_fetch(match, 2), g_free);
    char *value =
        without(setting->kind == SETTING_TEXT ? "(^|[ \t])[#;]([ \t].*|$)" : "[#;].*", raw);
    return arena_own(arena, g_strstrip(value), g_free);
}

static bool read_section(struct arena *arena, GKeyFile *file, const char *section, GHashTable *seen,
                         struct settings *settings, GError **error)
{
    g_auto(GStrv) keys = g_key_file_get_keys(file, section, NULL, NULL);

    for (char **key = keys; *key; key++) {
        const struct setting *setting = setting_find(section, *key, error);
        g_autofree char *raw = g_key_file_get_value(file, section, *key, NULL);

        if (!setting)
            return false;
        if (!g_hash_table_add(seen, (void *)setting))
            return fail(error, ERROR_INPUT, "%s.%s is set twice; remove one of the lines",
                        setting->section, setting->key);
        if (!setting_parse(setting, arena, bare_value(arena, setting, raw), settings, error))
            return false;
    }
    return true;
}

static bool parse_file(struct arena *arena, const char *text, size_t length,
                       struct settings *settings, GError **error)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    if (strlen(text) != length)
        return fail(error, ERROR_INPUT, "it has NUL bytes, as UTF-16 does; save it as UTF-8");
    /* GKeyFile knows no byte-order mark, no-break space, lone CR, ';' comment, or comment after
     * a section. */
    g_autoptr(GString) spaced = g_string_new(text);
    g_string_replace(spaced, NO_BREAK_SPACE, " ", 0);
    g_autofree char *plain =
        without("^" BYTE_ORDER_MARK "|^[ \t]*;.*|^[ \t]*\\[.*?\\]\\K[ \t]*[#;].*",
                g_strdelimit(spaced->str, "\r", '\n'));
    if (!g_key_file_load_from_data(file, plain, strlen(plain), G_KEY_FILE_KEEP_TRANSLATIONS, error))
        return false;

    g_auto(GStrv) sections = g_key_file_get_groups(file, NULL);
    for (char **section = sections; *section; section++) {
        if (!read_section(arena, file, *section, seen, settings, error))
            return false;
    }
    return settings_check(settings, error);
}

bool settings_read(struct arena *arena, const char *path, struct settings *settings_r,
                   GError **error)
{
    g_autofree char *text = NULL;
    size_t length;

    settings_defaults(settings_r);
    if (!g_file_get_contents(path, &text, &length, error))
        return false;
    if (parse_file(arena, text, length, settings_r, error))
        return true;
    g_prefix_error(error, "%s: ", path);
    return false;
}

static void append_comment(GString *text, const char *sentences)
{
    g_auto(GStrv) words = g_strsplit(sentences, " ", -1);
    size_t line_start = text->len;

    g_string_append_c(text, '#');
    for (char **word = words; *word; word++) {
        if (text->len - line_start + strlen(*word) > COMMENT_COLUMNS) {
            line_start = text->len + 1;
            g_string_append(text, "\n#");
        }
        g_string_append_printf(text, " %s", *word);
    }
    g_string_append_c(text, '\n');
}

const char *settings_text(struct arena *arena, const struct settings *settings)
{
    GString *text = g_string_new("# To change a setting, take away its '#', edit it, and run "
                                 "`tender reload`.\n");
    const char *section = "";

    for (const struct setting *setting = setting_table; setting->key; setting++) {
        const char *value = setting_format(setting, arena, settings);
        const char *quote = g_regex_match_simple("^[\"' ]| $|[#;]", value, 0, 0) ? "\"" : "";

        if (!g_str_equal(section, setting->section))
            g_string_append_printf(text, "\n[%s]\n", section = setting->section);
        g_string_append_c(text, '\n');
        append_comment(text, setting->help);
        g_string_append_printf(text, "%s%s =%s%s%s%s\n",
                               g_str_equal(value, setting->initial) ? "#" : "", setting->key,
                               *value ? " " : "", quote, value, quote);
    }
    return arena_own(arena, g_string_free(text, FALSE), g_free);
}
