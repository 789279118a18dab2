#include "tools/accounts/user_prefs.h"

#include "account/account.h"
#include "base/text.h"
#include "db/user.h"
#include "proto/prefs_editor.h"

#define UNSET (-1)

static struct {
    char *name, *without, *apps, *resource_share, *for_venue, **prefs;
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
    {"for-venue", 0, 0, G_OPTION_ARG_STRING, &given.for_venue,
     "change this venue's preferences, and not the default ones", "NAME"},
    {0},
};

struct editor {
    const struct cli *cli;
    struct prefs_editor *prefs;
};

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
    struct project_prefs wanted = {0};
    const struct {
        const char *word;
        bool *off;
    } resources[] = {
        {"cpu", &wanted.no_cpu},
        {"nvidia", &wanted.no_gpu[GPU_NVIDIA]},
        {"amd", &wanted.no_gpu[GPU_AMD]},
        {"intel", &wanted.no_gpu[GPU_INTEL]},
        {"apple", &wanted.no_gpu[GPU_APPLE]},
        {"other", &wanted.no_gpu[GPU_OTHER]},
    };

    for (char **word = split(editor, given.without, "none"); *word; word++) {
        size_t i = 0;

        while (i < G_N_ELEMENTS(resources) && g_ascii_strcasecmp(*word, resources[i].word) != 0)
            i++;
        if (i == G_N_ELEMENTS(resources))
            return fail(error, ERROR_INPUT,
                        "--without takes none, or some of cpu,nvidia,amd,intel,apple,other; "
                        "not \"%s\"",
                        *word);
        *resources[i].off = true;
    }
    prefs_set_resources(editor->prefs, &wanted);
    return true;
}

static bool set_apps(struct editor *editor, GError **error)
{
    prefs_set(editor->prefs, PREFS_APP_TAG, "");
    for (char **name = split(editor, given.apps, "all"); *name; name++) {
        if (!cli_app(editor->cli, *name, error))
            return false;
        prefs_add(editor->prefs, PREFS_APP_TAG, *name);
    }
    return true;
}

/* The client pastes preferences into its account file, and finds these tags there by their text. */
static bool is_reserved(const char *tag)
{
    return g_strv_contains((const char *[]){"account", "authenticator", "master_url", "venue",
                                            "project_preferences", PREFS_SPECIFIC_TAG, NULL},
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
    prefs_set(editor->prefs, tag, g_strstrip(arena_text(arena, assignment + length + 1)));
    return true;
}

static bool set_resource_share(struct editor *editor, GError **error)
{
    return prefs_set_resource_share(editor->prefs, given.resource_share) ||
           fail(error, ERROR_INPUT, "--resource-share takes a number from 0 to %.0f",
                PREFS_MAX_RESOURCE_SHARE);
}

static bool edit(struct editor *editor, GError **error)
{
    if (given.for_venue && !account_check_venue(given.for_venue, error))
        return false;
    if (given.for_venue)
        prefs_choose_venue(editor->prefs, given.for_venue);
    if (given.beta != UNSET)
        prefs_set(editor->prefs, PREFS_BETA_TAG, given.beta ? "1" : "");
    for (char **assignment = given.prefs; assignment && *assignment; assignment++)
        if (!set_tag(editor, *assignment, error))
            return false;
    return (!given.without || set_without(editor, error)) &&
           (!given.apps || set_apps(editor, error)) &&
           (!given.resource_share || set_resource_share(editor, error));
}

bool user_options_apply(const struct cli *cli, struct user *user, GError **error)
{
    struct account *account = &user->account;
    struct editor editor = {.cli = cli};

    if (given.name && !account_set_name(cli->arena, user, given.name, error))
        return false;
    editor.prefs = prefs_editor_new(cli->arena, account->prefs_xml, error);
    if (!editor.prefs || !edit(&editor, error))
        return false;
    const char *xml = prefs_editor_text(editor.prefs, error);

    account->prefs_xml = xml ? xml : account->prefs_xml;
    return xml && project_prefs_parse(cli->arena, xml, given.for_venue ? given.for_venue : "",
                                      &account->prefs, error);
}
