#include "tools/user_prefs.h"

#include "base/one_line.h"
#include "db/user.h"
#include "proto/project_prefs.h"

#define UNSET (-1)
#define MAX_RESOURCE_SHARE 1e7

static struct {
    char *name, *without, *apps, *resource_share, **prefs;
    gboolean beta;
} given = {.beta = UNSET};

const GOptionEntry user_options[] = {
    {"name", 0, 0, G_OPTION_ARG_STRING, &given.name, "the name that the client shows", "TEXT"},
    {"without", 0, 0, G_OPTION_ARG_STRING, &given.without,
     "not to be used, among cpu,nvidia,amd,intel,apple,other; or none", "LIST"},
    {"apps", 0, 0, G_OPTION_ARG_STRING, &given.apps, "the only apps to send, or all", "LIST"},
    {"beta", 0, 0, G_OPTION_ARG_NONE, &given.beta, "send beta versions too", NULL},
    {"no-beta", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &given.beta,
     "send only released versions (the default)", NULL},
    {"resource-share", 0, 0, G_OPTION_ARG_STRING, &given.resource_share,
     "this project's weight among the volunteer's projects (100)", "N"},
    {"pref", 0, 0, G_OPTION_ARG_STRING_ARRAY, &given.prefs,
     "for plan classes and apps; TAG= removes it (repeats)", "TAG=VALUE"},
    {0},
};

struct editor {
    const struct cli *cli;
    struct project_prefs prefs; /* only its values are kept up to date */
};

static void add(struct editor *editor, const char *tag, const char *value)
{
    *LIST_ADD(editor->cli->arena, editor->prefs.values) = (struct preference){tag, value};
}

/* An empty value only removes the tag. */
static void set(struct editor *editor, const char *tag, const char *value)
{
    size_t kept = 0;

    LIST_EACH (old, editor->prefs.values)
        if (!g_str_equal(old->tag, tag))
            editor->prefs.values.items[kept++] = *old;
    editor->prefs.values.count = kept;
    if (*value)
        add(editor, tag, value);
}

/* The words of a list, or none if it is the word for an empty one. */
static char **split(const struct editor *editor, const char *list, const char *empty)
{
    char **words = g_strsplit(g_ascii_strcasecmp(list, empty) == 0 ? "" : list, ",", -1);

    for (char **word = words; *word; word++)
        g_strstrip(*word);
    return arena_own(editor->cli->arena, words, (GDestroyNotify)g_strfreev);
}

static bool set_without(struct editor *editor, GError **error)
{
    static const struct {
        const char *word, *tag;
    } resources[] = {
        {"cpu", "no_cpu"},         {"nvidia", "no_cuda"},     {"amd", "no_ati"},
        {"intel", "no_intel_gpu"}, {"apple", "no_apple_gpu"}, {"other", "no_other_gpu"},
    };

    set(editor, "no_rsc", "");
    for (size_t i = 0; i < G_N_ELEMENTS(resources); i++)
        set(editor, resources[i].tag, "");
    for (char **word = split(editor, given.without, "none"); *word; word++) {
        size_t i = 0;

        while (i < G_N_ELEMENTS(resources) && g_ascii_strcasecmp(*word, resources[i].word) != 0)
            i++;
        if (i == G_N_ELEMENTS(resources))
            return fail(error, ERROR_INPUT,
                        "--without takes none, or some of cpu,nvidia,amd,intel,apple,other; "
                        "not \"%s\"",
                        *word);
        set(editor, resources[i].tag, "1");
    }
    /* Clients have no flag for this type. */
    LIST_EACH (value, editor->prefs.values)
        if (g_str_equal(value->tag, "no_apple_gpu"))
            *value = (struct preference){"no_rsc", "apple_gpu"};
    return true;
}

static bool set_apps(struct editor *editor, GError **error)
{
    set(editor, PREFS_APP_TAG, "");
    for (char **name = split(editor, given.apps, "all"); *name; name++) {
        if (!cli_app(editor->cli, *name, error))
            return false;
        add(editor, PREFS_APP_TAG, *name);
    }
    return true;
}

/* The client pastes preferences into its account file, and finds these tags there by their text. */
static bool is_reserved(const char *tag)
{
    return g_strv_contains((const char *[]){"account", "authenticator", "master_url", "venue",
                                            "project_preferences", "project_specific", NULL},
                           tag);
}

static bool set_tag(struct editor *editor, const char *assignment, GError **error)
{
    struct arena *arena = editor->cli->arena;
    size_t length = strspn(assignment, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    const char *tag = arena_own(arena, g_ascii_strdown(assignment, (gssize)length), g_free);

    if (!g_ascii_isalpha(*tag) || assignment[length] != '=' || !text_is_one_line(assignment))
        return fail(error, ERROR_INPUT,
                    "--pref takes TAG=VALUE on one line, with letters, digits and _ in the tag");
    if (is_reserved(tag))
        return fail(error, ERROR_INPUT, "clients have their own use for <%s>; choose another tag",
                    tag);
    set(editor, tag, g_strstrip(arena_text(arena, assignment + length + 1)));
    return true;
}

static bool set_resource_share(struct editor *editor, GError **error)
{
    double share;

    if (!text_parse_real(given.resource_share, &share) || share > MAX_RESOURCE_SHARE)
        return fail(error, ERROR_INPUT, "--resource-share takes a number from 0 to %.0f",
                    MAX_RESOURCE_SHARE);
    set(editor, "resource_share", arena_printf(editor->cli->arena, "%.10g", share));
    return true;
}

static bool edit(struct editor *editor, GError **error)
{
    if (given.beta != UNSET)
        set(editor, "allow_beta_work", given.beta ? "1" : "");
    for (char **assignment = given.prefs; assignment && *assignment; assignment++)
        if (!set_tag(editor, *assignment, error))
            return false;
    return (!given.without || set_without(editor, error)) &&
           (!given.apps || set_apps(editor, error)) &&
           (!given.resource_share || set_resource_share(editor, error));
}

bool user_options_apply(const struct cli *cli, struct account *account, GError **error)
{
    struct editor editor = {.cli = cli};
    g_autoptr(GString) xml = g_string_new("");

    if (given.name)
        account->name = g_strstrip(given.name);
    if (!*account->name || strlen(account->name) > USER_TEXT_MAX_BYTES ||
        !text_is_one_line(account->name))
        return fail(error, ERROR_INPUT, "--name takes one line of up to %d bytes",
                    USER_TEXT_MAX_BYTES);
    if (!project_prefs_parse(cli->arena, account->prefs_xml, &editor.prefs, error) ||
        !edit(&editor, error))
        return false;
    /* Once there have been preferences, some text must go out, or the client keeps the old ones. */
    if (editor.prefs.values.count > 0 || *account->prefs_xml)
        project_prefs_write(xml, &editor.prefs);
    if (xml->len > USER_PREFS_MAX_BYTES)
        return fail(error, ERROR_INPUT, "the preferences would be over the limit of %d bytes",
                    USER_PREFS_MAX_BYTES);
    account->prefs_xml = arena_text(cli->arena, xml->str);
    return project_prefs_parse(cli->arena, account->prefs_xml, &account->prefs, error);
}
