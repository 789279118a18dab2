/* tender version add. */
#include "tools/apps/version_draft.h"
#include "tools/cli/output.h"

static struct {
    gboolean beta, new_platform, copy_files, gzip, wrapper, needs_network, dont_throttle;
    char *api_version;
} given;

static const GOptionEntry options[] = {
    {"beta", 0, 0, G_OPTION_ARG_NONE, &given.beta, "send it only to accounts that test betas",
     NULL},
    {"new-platform", 0, 0, G_OPTION_ARG_NONE, &given.new_platform,
     "allow a platform that is not a known one", NULL},
    {"copy-files", 0, 0, G_OPTION_ARG_NONE, &given.copy_files,
     "copy the other files into each task's folder, in place of links", NULL},
    {"gzip", 0, 0, G_OPTION_ARG_NONE, &given.gzip, "send the files compressed", NULL},
    {"wrapper", 0, 0, G_OPTION_ARG_NONE, &given.wrapper, "the main program is a wrapper", NULL},
    {"needs-network", 0, 0, G_OPTION_ARG_NONE, &given.needs_network,
     "run only while the host is online", NULL},
    {"dont-throttle", 0, 0, G_OPTION_ARG_NONE, &given.dont_throttle,
     "the app limits its own CPU use", NULL},
    {"api-version", 0, 0, G_OPTION_ARG_STRING, &given.api_version,
     "of its BOINC library, if the main program does not hold it", "M.m.r"},
    {0},
};

/* The system's loader cannot follow a client's link, and needs the library under its own name. */
static bool is_library(const char *name)
{
    return g_regex_match_simple("\\.(dll|dylib|so(\\.\\d+)*)$", name, G_REGEX_CASELESS, 0);
}

/* Such as a shell's * brings along. */
static bool is_signature(const char *path, char **paths)
{
    if (!g_str_has_suffix(path, ".sig"))
        return false;
    g_autofree char *signed_path = g_strndup(path, strlen(path) - strlen(".sig"));

    return g_strv_contains((const char *const *)paths, signed_path);
}

static void list_files(struct arena *arena, char **paths, struct version *version)
{
    for (char **path = paths; *path; path++) {
        if (is_signature(*path, paths))
            continue;
        bool first = version->files.count == 0;
        const char *name = arena_own(arena, g_path_get_basename(*path), g_free);

        *LIST_ADD(arena, version->files) = (struct version_file){
            .path = *path,
            .open_name = name,
            .main_program = first,
            .copy_file = !first && (given.copy_files ||
                                    (g_utf8_validate(name, -1, NULL) && is_library(name))),
            .gzipped_bytes = given.gzip,
        };
    }
}

static bool version_add(struct cli *cli, GError **error)
{
    g_auto(VersionDrafts) drafts = {
        .cli = cli, .downloads.cli = cli, .allow_new_platform = given.new_platform};
    struct version version;

    if (!version_draft_begin(cli, cli->args[0], cli->args[1], cli->args[2], &version, error))
        return false;
    const char *label = version_label(cli->arena, &version);

    if (version_draft_twin(cli, &version))
        return fail(error, ERROR_INPUT,
                    "%s exists, and a version's files never change; use a higher number", label);
    version.beta = given.beta;
    version.is_wrapper = given.wrapper;
    version.needs_network = given.needs_network;
    version.dont_throttle = given.dont_throttle;
    version.api_version = given.api_version ? given.api_version : "";
    list_files(cli->arena, cli->args + 3, &version);
    if (!version_drafts_add(&drafts, &version, error) || !version_drafts_store(&drafts, error))
        return false;
    if (!version_is_current(catalog_version(cli->catalog, drafts.versions.items[0].id)))
        output_warning("%s is not sent while there is a higher number", label);
    return true;
}

COMMAND(version_add, .name = "version add", .arguments = "APP NUMBER PLATFORM[__CLASS] FILE...",
        .min_args = 4, .max_args = -1, .summary = "Add a version of an app",
        .details = "The first file is the main program. Each file is copied, and signed with the "
                   "project's key\nunless FILE.sig, from `tender sign`, lies beside it.",
        .examples = "tender version add fold 1.00 x86_64-pc-linux-gnu ./fold\n"
                    "tender version add fold 1.01 windows_x86_64__cuda fold.exe cudart.dll --beta",
        .options = options, .needs_db = true, .run = version_add);
