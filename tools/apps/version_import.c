/* tender version import: the versions in an apps/APP/NUMBER/PLATFORM[__CLASS]/ tree. */
#include "base/order.h"
#include "model/file_name.h"
#include "proto/version_xml.h"
#include "tools/apps/version_draft.h"
#include "tools/cli/output.h"
#include "tools/files/admin_file.h"

enum level {
    LEVEL_APP,
    LEVEL_NUMBER,
    LEVEL_PLATFORM,
    LEVELS,
};

struct import {
    struct version_drafts *drafts;
    struct arena *arena;
    const char *names[LEVELS]; /* of the folders that lead to the one at hand */
    int64_t found;
};

static gboolean new_platform;

/* The names of a folder's subfolders, or of its other entries, sorted and without dot files. */
static GPtrArray *list_folder(const char *path, bool folders, GError **error)
{
    g_autoptr(GDir) dir = g_dir_open(path, 0, error);

    if (!dir)
        return NULL;
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

    for (const char *name; (name = g_dir_read_name(dir));) {
        g_autofree char *entry = g_build_filename(path, name, NULL);

        if (*name != '.' && (bool)g_file_test(entry, G_FILE_TEST_IS_DIR) == folders)
            g_ptr_array_add(names, g_strdup(name));
    }
    g_ptr_array_sort(names, compare_texts);
    return names;
}

static const struct version_file *file_named(const struct version *version, const char *name)
{
    LIST_EACH (file, version->files)
        if (g_str_equal(file->name, name))
            return file;
    return NULL;
}

static bool read_version_xml(struct arena *arena, const char *folder, struct version *version,
                             GError **error)
{
    const char *path = arena_printf(arena, "%s/version.xml", folder);
    struct span text;

    return !g_file_test(path, G_FILE_TEST_EXISTS) ||
           (admin_file_read(arena, path, &text, error) &&
            (version_xml_parse(arena, text, version, error) ||
             admin_file_blame("version.xml", error)));
}

static bool list_files(struct arena *arena, const char *folder, struct version *version,
                       GError **error)
{
    g_autoptr(GPtrArray) names = list_folder(folder, false, error);

    if (!names || !read_version_xml(arena, folder, version, error))
        return false;
    for (guint i = 0; i < names->len; i++) {
        const char *name = arena_text(arena, names->pdata[i]);

        if (g_str_equal(name, "version.xml") || g_str_has_suffix(name, ".sig") ||
            file_named(version, name))
            continue;
        if (!file_is_physical_name(name))
            return fail(error, ERROR_INPUT, "rename or remove \"%s\"; %s", name, NAME_RULE);
        *LIST_ADD(arena, version->files) = (struct version_file){.name = name, .open_name = name};
    }
    LIST_EACH (file, version->files) {
        file->path = arena_printf(arena, "%s/%s", folder, file->name);
        file->main_program |= version->files.count == 1;
    }
    return version->files.count > 0 || fail(error, ERROR_INPUT, "the folder holds no files");
}

static bool has_contents(const struct version *version, const char *md5)
{
    LIST_EACH (file, version->files)
        if (g_str_equal(file->md5, md5))
            return true;
    return false;
}

static bool warn_if_changed(const struct version *version, const struct version *stored,
                            GError **error)
{
    struct digest digest;

    LIST_EACH (file, version->files) {
        if (!filing_digest(file->path, &digest, error))
            return false;
        if (!has_contents(stored, digest.md5))
            output_warning("%s is left out, because its version was added without these contents; "
                           "use a higher number",
                           file->path);
    }
    return true;
}

static bool import_version(struct import *import, const char *folder, GError **error)
{
    const struct cli *cli = import->drafts->cli;
    const char **names = import->names;
    struct version version;

    if (!version_draft_begin(cli, names[LEVEL_APP], names[LEVEL_NUMBER], names[LEVEL_PLATFORM],
                             &version, error) ||
        !list_files(import->arena, folder, &version, error))
        return false;
    const struct version *stored = version_draft_twin(cli, &version);

    output_progress("versions read", ++import->found, 0);
    return stored ? warn_if_changed(&version, stored, error)
                  : version_drafts_add(import->drafts, &version, error);
}

static bool import_folder(struct import *import, const char *folder, enum level level,
                          GError **error)
{
    if (level == LEVELS)
        return import_version(import, folder, error) || admin_file_blame(folder, error);
    g_autoptr(GPtrArray) names = list_folder(folder, true, error);

    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *inner = g_build_filename(folder, names->pdata[i], NULL);

        import->names[level] = arena_text(import->arena, names->pdata[i]);
        if (!import_folder(import, inner, level + 1, error))
            return false;
    }
    return names;
}

static bool version_import(struct cli *cli, GError **error)
{
    g_auto(VersionDrafts) drafts = {
        .cli = cli, .downloads.cli = cli, .allow_new_platform = new_platform};
    struct import import = {.drafts = &drafts, .arena = cli->arena};

    if (!import_folder(&import, cli->args[0], LEVEL_APP, error))
        return false;
    if (import.found == 0)
        return fail(
            error, ERROR_INPUT,
            "%s has no folders of the form APP/NUMBER/PLATFORM; name the apps folder itself",
            cli->args[0]);
    return version_drafts_store(&drafts, error);
}

static const GOptionEntry options[] = {
    {"new-platform", 0, 0, G_OPTION_ARG_NONE, &new_platform,
     "allow platforms that are not known ones", NULL},
    {0},
};

COMMAND(version_import, .name = "version import", .arguments = "DIR", .min_args = 1, .max_args = 1,
        .summary = "Add the new versions in an apps/ tree",
        .details = "DIR holds APP/NUMBER/PLATFORM[__CLASS]/, each with its files and perhaps a "
                   "version.xml and\n.sig files. The apps must exist. Known versions are skipped. "
                   "After an error none is added.",
        .examples = "tender version import ~/projects/old/apps", .options = options,
        .needs_db = true, .run = version_import);
