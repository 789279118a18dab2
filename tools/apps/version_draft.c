#include "tools/apps/version_draft.h"

#include "base/layout.h"
#include "base/suggest.h"
#include "db/catalog.h"
#include "db/generation.h"
#include "db/version.h"
#include "model/file_name.h"
#include "model/platform.h"
#include "proto/plan_class_spec.h"
#include "proto/signature.h"
#include "tools/apps/stranded.h"
#include "tools/cli/output.h"
#include "tools/files/admin_file.h"

#include <sys/stat.h>

#define NAME_HASH_DIGITS 16
#define API_VERSION_MAX_BYTES 15

bool version_draft_begin(const struct cli *cli, const char *app, const char *number,
                         const char *platform, struct version *version_r, GError **error)
{
    *version_r = (struct version){.api_version = "", .file_prefix = ""};
    version_split_platform(cli->arena, platform, version_r);
    return (version_r->app = cli_app(cli, app, error)) &&
           version_parse_number(number, &version_r->number, error);
}

const struct version *version_draft_twin(const struct cli *cli, const struct version *version)
{
    LIST_EACH (other, cli->catalog->versions)
        if (other->number == version->number && versions_share_line(other, version))
            return other;
    return NULL;
}

static bool check_platform(const struct version_drafts *drafts, const char *platform,
                           GError **error)
{
    struct suggestion suggestion = {.typed = platform};

    for (const char *const *known = common_platforms; *known; known++)
        suggestion_offer(&suggestion, *known);
    LIST_EACH (version, drafts->cli->catalog->versions)
        if (g_str_equal(version->platform, platform))
            return true;
    if (!text_is_name(platform) || g_str_equal(platform, "anonymous"))
        return fail(error, ERROR_INPUT, "\"%s\" cannot be a version's platform", platform);
    if (drafts->allow_new_platform || g_strv_contains(common_platforms, platform))
        return true;
    g_autofree char *all = g_strjoinv("\n  ", (char **)common_platforms);

    return fail(error, ERROR_INPUT,
                "%s is not a known platform; add --new-platform if clients do report it. %s\n  %s",
                platform, suggestion.best ? "Did you mean this one?" : "These are known:",
                suggestion.best ? suggestion.best : all);
}

/* The classes as they were last applied, which the catalog keeps only for its versions. */
static bool read_classes(struct version_drafts *drafts, GError **error)
{
    struct arena *arena = drafts->cli->arena;
    struct catalog *scratch = arena_own(arena, catalog_new(), (GDestroyNotify)catalog_unref);
    struct catalog_texts texts;

    return db_catalog_read(drafts->cli->db, scratch, &texts, error) &&
           (drafts->classes = plan_classes_parse(arena, texts.plan_classes, error));
}

static bool check_class(struct version_drafts *drafts, const char *name, GError **error)
{
    if (!drafts->classes && !read_classes(drafts, error))
        return false;
    if (plan_classes_find(drafts->classes, drafts->cli->arena, name))
        return true;
    const char *near = plan_classes_suggest(drafts->classes, name);

    return fail(error, ERROR_INPUT,
                "there is no plan class \"%s\"%s%s%s; define it in %s and run `tender reload`",
                name, near ? " (did you mean " : "", near ? near : "", near ? "?)" : "",
                cli_path(drafts->cli, PATH_PLAN_CLASSES));
}

bool version_draft_check_files(const struct version *version, GError **error)
{
    int main_programs = 0;

    LIST_EACH (file, version->files) {
        main_programs += file->main_program;
        if (!file_is_open_name(file->open_name))
            return fail(error, ERROR_INPUT, "an app cannot open a file named \"%s\"; %s",
                        file->open_name, OPEN_NAME_RULE);
        for (const struct version_file *other = version->files.items; other < file; other++)
            if (g_ascii_strcasecmp(other->open_name, file->open_name) == 0)
                return fail(error, ERROR_INPUT, "%s and %s would both be opened as %s", other->path,
                            file->path, file->open_name);
    }
    if (*version->file_prefix && !file_is_open_name(version->file_prefix))
        return fail(error, ERROR_INPUT, "for the file prefix, %s", OPEN_NAME_RULE);
    if (strlen(version->api_version) > API_VERSION_MAX_BYTES ||
        !g_regex_match_simple("^(\\d+(\\.\\d+)*)?$", version->api_version, 0, 0))
        return fail(error, ERROR_INPUT, "an API version is written as 7.20.5");
    return main_programs == 1 ||
           fail(error, ERROR_INPUT, "version.xml must mark one file as <main_program/>, and not %d",
                main_programs);
}

/* BOINC's library leaves "API_VERSION_7.20.5" in each program that it is linked into. */
static bool read_api_version(struct arena *arena, const char *path, const char **version_r,
                             GError **error)
{
    static const char marker[] = "API_VERSION_";
    g_autoptr(GMappedFile) program = g_mapped_file_new(path, FALSE, error);

    if (!program)
        return false;
    const char *at = g_mapped_file_get_contents(program);
    const char *end = at ? at + g_mapped_file_get_length(program) : NULL;

    while (at && (at = memmem(at, (size_t)(end - at), marker, strlen(marker)))) {
        at += strlen(marker);
        g_autofree char *text = g_strndup(at, (size_t)MIN(end - at, API_VERSION_MAX_BYTES));

        text[strspn(text, "0123456789.")] = '\0';
        if (g_regex_match_simple("^\\d+\\.\\d+\\.\\d+$", text, 0, 0)) {
            *version_r = arena_text(arena, text);
            break;
        }
    }
    return true;
}

/* "fold.exe" becomes "fold_HASH.exe". */
static const char *name_by_contents(struct arena *arena, const char *open_name,
                                    const struct digest *digest)
{
    char *name = g_strcanon(arena_text(arena, open_name),
                            G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._+-", '_');
    const char *dot = strrchr(name + 1, '.');
    int stem = (int)(dot ? (size_t)(dot - name) : strlen(name));

    if (*name == '.' || *name == '-')
        *name = '_';
    return arena_printf(arena, "%.*s_%.*s%s", stem, name, NAME_HASH_DIGITS, digest->sha256,
                        name + stem);
}

static bool claim_name(struct version_drafts *drafts, const struct version_file *file,
                       GError **error)
{
    struct cli *cli = drafts->cli;

    if (!drafts->md5_by_name) {
        drafts->md5_by_name = arena_own(cli->arena, g_hash_table_new(g_str_hash, g_str_equal),
                                        (GDestroyNotify)g_hash_table_unref);
        LIST_EACH (version, cli->catalog->versions)
            LIST_EACH (known, version->files)
                g_hash_table_insert(drafts->md5_by_name, (char *)known->name, (char *)known->md5);
    }
    const char *md5 = g_hash_table_lookup(drafts->md5_by_name, file->name);

    g_hash_table_insert(drafts->md5_by_name, (char *)file->name, (char *)file->md5);
    return !md5 || g_str_equal(md5, file->md5) ||
           fail(error, ERROR_INPUT,
                "another version has a file %s with other contents, and clients never fetch one "
                "name twice; rename this one",
                file->name);
}

static bool sign(const struct cli *cli, struct version_file *file, GError **error)
{
    const char *detached = arena_printf(cli->arena, "%s.sig", file->path);
    bool is_detached = g_file_test(detached, G_FILE_TEST_EXISTS);
    const char *source = is_detached ? detached : cli_path(cli, PATH_SIGN_PRIVATE);
    struct span text;

    if (!g_file_test(source, G_FILE_TEST_EXISTS))
        return fail(error, ERROR_INPUT,
                    "%s is missing, and the private key is not on this machine; make it with "
                    "`tender sign` where the key is",
                    detached);
    if (!admin_file_read(cli->arena, source, &text, error))
        return false;
    g_autofree char *made =
        is_detached ? g_strdup(text.bytes) : signature_sign(text.bytes, file->md5, error);
    char *clean =
        made ? signature_check(cli->catalog->code_sign_key, file->md5, made, error) : NULL;

    if (!clean)
        return admin_file_blame(source, error);
    file->signature = arena_own(cli->arena, clean, g_free);
    return true;
}

static bool add_file(struct version_drafts *drafts, struct version *version,
                     struct version_file *file, GError **error)
{
    struct arena *arena = drafts->cli->arena;
    const char *source = file->path;
    struct digest digest;
    struct stat status;

    if (!filing_digest(source, &digest, error))
        return false;
    if (file->main_program && digest.bytes == 0)
        return fail(error, ERROR_INPUT, "the main program %s is empty", source);
    if (file->main_program && !*version->api_version &&
        !read_api_version(arena, source, &version->api_version, error))
        return false;
    file->executable =
        file->main_program || (stat(source, &status) == 0 && status.st_mode & S_IXUSR);
    file->md5 = arena_text(arena, digest.md5);
    file->bytes = (double)digest.bytes;
    if (!file->name)
        file->name = name_by_contents(arena, file->open_name, &digest);
    if (!claim_name(drafts, file, error) || !sign(drafts->cli, file, error))
        return false;
    file->path =
        arena_printf(arena, VERSION_FOLDER "/%.*s/%s", NAME_HASH_DIGITS, digest.sha256, file->name);
    return download_set_add(&drafts->downloads, source, &digest, file->path,
                            file->gzipped_bytes > 0 ? &file->gzipped_bytes : NULL, error);
}

bool version_drafts_add(struct version_drafts *drafts, struct version *version, GError **error)
{
    LIST_EACH (other, drafts->versions)
        if (other->number == version->number && versions_share_line(other, version))
            return fail(error, ERROR_INPUT, "another folder is also %s",
                        version_label(drafts->cli->arena, version));
    if (!check_platform(drafts, version->platform, error) ||
        !check_class(drafts, version->class_name, error) ||
        !version_draft_check_files(version, error))
        return false;
    LIST_EACH (file, version->files)
        if (!add_file(drafts, version, file, error))
            return false;
    *LIST_ADD(drafts->cli->arena, drafts->versions) = *version;
    return true;
}

static bool store(struct db *db, void *context, GError **error)
{
    struct version_drafts *drafts = context;

    LIST_EACH (version, drafts->versions)
        if (!db_version_add(db, version, error))
            return false;
    db_catalog_changed(db);
    return true;
}

bool version_drafts_store(struct version_drafts *drafts, GError **error)
{
    struct cli *cli = drafts->cli;
    const struct catalog *before = cli->catalog;
    Versions added = {0};

    if (drafts->versions.count > 0 &&
        (!download_set_publish(&drafts->downloads, error) ||
         !db_transact(cli->db, store, drafts, error) || !versions_reload(cli, error)))
        return false;
    LIST_EACH (version, drafts->versions)
        *LIST_ADD(cli->arena, added) = version;
    versions_print(cli, added, "No new versions.");
    return stranded_warn(cli, before, error);
}
