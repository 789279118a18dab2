#include "tools/apps/app_constants.h"

#include "base/layout.h"
#include "model/job.h"
#include "tools/apps/version_draft.h"

static bool is_served(const struct input_slot *slot)
{
    return *slot->physical_name && slot->urls.count == 0;
}

static bool is_file_of(const char *path, const struct input_slot *slot)
{
    g_autofree char *name = g_path_get_basename(path);

    return is_served(slot) && g_str_equal(name, slot->physical_name);
}

static const char *find(const struct cli *cli, const struct input_slot *slot,
                        const char *template_path, char **files)
{
    g_autofree char *beside = g_path_get_dirname(template_path);
    const char *folders[] = {beside, cli_path(cli, PATH_DOWNLOAD)};

    for (char **file = files; file && *file; file++)
        if (is_file_of(*file, slot))
            return *file;
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        const char *path = arena_printf(cli->arena, "%s/%s", folders[i], slot->physical_name);

        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return path;
    }
    return NULL;
}

/* The folders in download/, and the names of jobs' own inputs. */
static bool is_reserved(const char *name)
{
    return (g_ascii_isxdigit(name[0]) && g_ascii_isxdigit(name[1]) && !name[2]) ||
           g_str_equal(name, VERSION_FOLDER) || job_input_is_name(name);
}

static bool add_constant(struct input_slot *slot, const char *source,
                         struct download_set *downloads, GError **error)
{
    struct digest digest;

    if (is_reserved(slot->physical_name))
        return fail(error, ERROR_INPUT, "Tender has its own use for the name %s; choose another",
                    slot->physical_name);
    if (!source)
        return fail(error, ERROR_INPUT,
                    "cannot find the constant file %s; put it beside the template, or give its "
                    "path with --file",
                    slot->physical_name);
    if (!filing_digest(source, &digest, error))
        return false;
    if (*slot->md5 && !g_str_equal(slot->md5, digest.md5))
        return fail(error, ERROR_INPUT, "the MD5 of %s is %s, and not the <md5_cksum> given for it",
                    source, digest.md5);
    slot->md5 = arena_text(downloads->cli->arena, digest.md5);
    slot->bytes = (double)digest.bytes;
    return download_set_add(downloads, source, &digest, slot->physical_name,
                            slot->gzip ? &slot->gzipped_bytes : NULL, error);
}

static bool check_wanted(const struct input_template *input, const char *file, GError **error)
{
    LIST_EACH (slot, input->slots)
        if (is_file_of(file, slot))
            return true;
    return fail(error, ERROR_INPUT, "no <physical_name> in it is the name of --file %s", file);
}

bool app_constants_add(struct input_template *input, const char *template_path, char **files,
                       struct download_set *downloads, GError **error)
{
    for (char **file = files; file && *file; file++)
        if (!check_wanted(input, *file, error))
            return false;
    LIST_EACH (slot, input->slots)
        if (is_served(slot) &&
            !add_constant(slot, find(downloads->cli, slot, template_path, files), downloads, error))
            return false;
    return true;
}
