/* Imports app versions. Their files keep their names, signatures and places under download/, since
 * clients hold them, or may be fetching them. */
#include "base/layout.h"
#include "db/version.h"
#include "model/file_name.h"
#include "model/plan_class.h"
#include "proto/old_text.h"
#include "proto/plan_class_spec.h"
#include "proto/signature.h"
#include "tools/apps/version_draft.h"
#include "tools/files/admin_file.h"
#include "tools/import/import_files.h"

struct carrying {
    struct import *import;
    const struct plan_classes *classes;
    OldVersions versions;
    GHashTable *digests; /* by name: years of versions may share one large file */
};

static const char *source_of(const struct import *import, const char *name, const char *suffix)
{
    return arena_printf(import->cli->arena, "%s/%s%s", import->folder.download_dir, name, suffix);
}

static const struct digest *digest_of(const struct carrying *carrying, const char *source,
                                      GError **error)
{
    struct digest *digest = g_hash_table_lookup(carrying->digests, source);

    if (digest)
        return digest;
    digest = arena_make(carrying->import->cli->arena, struct digest, 1);
    if (!filing_digest(source, digest, error))
        return NULL;
    g_hash_table_insert(carrying->digests, (char *)source, digest);
    return digest;
}

static bool convert_file(const struct carrying *carrying, const struct old_file *old,
                         struct version_file *file_r, GError **error)
{
    const struct import *import = carrying->import;
    const struct cli *cli = import->cli;
    const char *own_url = arena_printf(cli->arena, "%s%s", import->folder.download_url, old->name);
    const char *source = source_of(import, old->name, "");
    const struct digest *digest;

    if (!file_is_physical_name(old->name))
        return fail(error, ERROR_INPUT, "it has a file \"%s\"; %s", old->name, NAME_RULE);
    if (!(digest = digest_of(carrying, source, error)))
        return false;
    char *signature =
        signature_check(cli->catalog->code_sign_key, digest->md5, old->signature, error);

    if (!signature)
        return admin_file_blame(source, error);
    *file_r = (struct version_file){.name = old->name,
                                    .open_name = old->open_name,
                                    .path = old->name,
                                    .bytes = (double)digest->bytes,
                                    .md5 = digest->md5,
                                    .signature = arena_own(cli->arena, signature, g_free),
                                    .main_program = old->main_program,
                                    .executable = old->executable,
                                    .copy_file = old->copy_file};
    if (old->gzip)
        import_file_exists(source_of(import, old->name, ".gz"), &file_r->gzipped_bytes);
    LIST_EACH (url, old->urls)
        if (file_is_url(*url) && (old->urls.count > 1 || !g_str_equal(*url, own_url)))
            *LIST_ADD(cli->arena, file_r->urls) = *url;
    return true;
}

static bool convert(const struct carrying *carrying, const struct old_version *old,
                    struct version *version, GError **error)
{
    const struct import *import = carrying->import;
    struct arena *arena = import->cli->arena;
    struct old_document document;

    if (!text_is_name(old->platform) || (*old->plan_class && !plan_class_is_name(old->plan_class)))
        return fail(error, ERROR_INPUT, "its platform or plan class has no usable name");
    if (!old_document_parse(arena, old->xml_doc, "app_version", &document, error))
        return false;
    version->api_version = old_child_text(document.body, "api_version");
    version->file_prefix = old_child_text(document.body, "file_prefix");
    version->dont_throttle = old_child_flag(document.body, "dont_throttle");
    version->needs_network = old_child_flag(document.body, "needs_network");
    version->is_wrapper = old_child_flag(document.body, "is_wrapper");
    LIST_EACH (file, document.files)
        if (!convert_file(carrying, file, LIST_ADD(arena, version->files), error))
            return false;
    return version_draft_check_files(version, error) &&
           (!version_draft_twin(import->cli, version) ||
            fail(error, ERROR_INPUT, "it is in the database twice"));
}

static bool copy_files(const struct import *import, const struct version *version, GError **error)
{
    LIST_EACH (file, version->files) {
        g_autofree char *plain = g_strconcat(PATH_DOWNLOAD "/", file->path, NULL);
        g_autofree char *gzipped = g_strconcat(plain, ".gz", NULL);

        if (!import_copy(import, source_of(import, file->name, ""), plain, error) ||
            (file->gzipped_bytes > 0 &&
             !import_copy(import, source_of(import, file->name, ".gz"), gzipped, error)))
            return false;
    }
    return true;
}

static bool limits(struct range range)
{
    return range.min > 0 || range.max > 0;
}

static void note_class(const struct import *import, const struct old_version *old,
                       const struct version *version)
{
    const char *label = version_label(import->cli->arena, version);
    const struct plan_class *plan = version->plan_class;

    if (!plan)
        report_name(import->report, NOTE_TO_DO,
                    "define these versions' classes in " PATH_PLAN_CLASSES "; until then they are "
                    "not sent",
                    "%s", label);
    else if (limits(plan->job_ids) || limits(plan->batch_ids))
        report_name(import->report, NOTE_TO_DO,
                    "correct the ranges of ids in these versions' classes: jobs and batches have "
                    "new ids",
                    "%s", label);
    if (old->min_core_version || old->max_core_version)
        report_name(import->report, NOTE_TO_DO,
                    "put these versions' limits on the client's version in a plan class", "%s",
                    label);
}

/* Upstream no longer sends it, even if the newer one is a beta. */
static bool is_superseded(OldVersions versions, const struct old_version *old)
{
    LIST_EACH (other, versions)
        if (other->appid == old->appid && other->version_num > old->version_num &&
            !other->deprecated && g_str_equal(other->platform, old->platform) &&
            g_str_equal(other->plan_class, old->plan_class))
            return true;
    return false;
}

static bool add_version(const struct carrying *carrying, const struct old_app *old_app,
                        const struct old_version *old, GError **error)
{
    struct import *import = carrying->import;
    struct cli *cli = import->cli;
    bool superseded = is_superseded(carrying->versions, old);
    g_autoptr(GError) problem = NULL;
    struct version version = {
        .app = import_app(import, old_app->id),
        .number = (int)old->version_num,
        .platform = old->platform,
        .class_name = old->plan_class,
        .plan_class = plan_classes_find(carrying->classes, cli->arena, old->plan_class),
        .beta = old->beta || old_app->beta,
        .deprecated = old->deprecated || old_app->deprecated || old->platform_deprecated ||
                      old->version_num < old_app->min_version ||
                      (superseded && !old_app->homogeneous_app_version),
    };
    bool in_use = !version.deprecated && !superseded;

    if (!convert(carrying, old, &version, &problem)) {
        report_name(import->report, in_use ? NOTE_LOST : NOTE_LEFT,
                    in_use ? "versions" : "deprecated or superseded versions that are not whole",
                    "%s: %s", version_label(cli->arena, &version), problem->message);
        return true;
    }
    if (!copy_files(import, &version, error) || !db_version_add(cli->db, &version, error))
        return false;
    db_version_mark(cli->db, &version);
    if (in_use)
        note_class(import, old, &version);
    *LIST_ADD(cli->catalog->arena, cli->catalog->versions) = version;
    g_hash_table_insert(import->versions, GSIZE_TO_POINTER(old->id),
                        arena_own(cli->arena, g_memdup2(&version, sizeof version), g_free));
    report_count(import->report, NOTE_CARRIED, "versions", 1);
    return true;
}

bool import_versions(struct import *import, GError **error)
{
    struct cli *cli = import->cli;
    g_autoptr(GHashTable) digests = g_hash_table_new(g_str_hash, g_str_equal);
    struct carrying carrying = {.import = import, .digests = digests};
    struct span xml;

    if (!admin_file_read(cli->arena, cli_path(cli, PATH_PLAN_CLASSES), &xml, error) ||
        !(carrying.classes = plan_classes_parse(cli->arena, xml, error)) ||
        !old_db_versions(import->old, cli->arena, &carrying.versions, error))
        return false;
    LIST_EACH (old_app, import->old_apps)
        LIST_EACH (old, carrying.versions)
            if (old->appid == old_app->id && import_app(import, old_app->id) &&
                !add_version(&carrying, old_app, old, error))
                return false;
    return true;
}
