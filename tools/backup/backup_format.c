#include "tools/backup/backup_format.h"

#include "base/folder.h"
#include "base/release.h"
#include "tools/cli/output.h"
#include "tools/files/manifest.h"

#include <errno.h>

enum field {
    KIND,
    MODE,
    OWNERS,
    MODIFY_TIME,
    BYTES,
    SHA256,
    STAMP,
    PATH,
    TARGET,
    FIELDS
};

static const char *const sealed[] = {BACKUP_HEADER, BACKUP_LIST};

static bool fail_damaged(const char *dir, const char *path, const char *cause, GError **error)
{
    return fail(error, ERROR_INPUT, "the backup %s is damaged: %s %s; use another copy of it", dir,
                path, cause);
}

void backup_list_add(FILE *list, const struct backup_entry *entry)
{
    g_autofree char *path = g_strescape(entry->path, "\"");
    g_autofree char *target = g_strescape(entry->target ? entry->target : "", "\"");

    fprintf(list, "%c\t%03o\t%c%c\t%ld\t%ld\t%s\t%s\t%s\t%s\n", entry->kind, entry->mode,
            entry->service_owns ? 'u' : '-', entry->service_group ? 'g' : '-', entry->modify_time,
            entry->bytes, entry->sha256 ? entry->sha256 : "", entry->stamp ? entry->stamp : "",
            path, target);
}

static bool write_header(const struct backup *backup, GError **error)
{
    g_autofree char *path = g_build_filename(backup->dir, BACKUP_HEADER, NULL);
    const struct backup_totals *totals = &backup->totals;
    json_t *header = json_pack(
        "{si ss si sI so so sI sI sI sI}", "format", BACKUP_FORMAT, "tender", TENDER_VERSION,
        "schema", backup->schema, "time", (json_int_t)backup->time, "project",
        cell_from_text(backup->project_dir), "url", cell_from_text(backup->url), "tables",
        (json_int_t)totals->tables, "rows", (json_int_t)totals->rows, "files",
        (json_int_t)totals->files, "bytes", (json_int_t)totals->bytes);
    g_autofree char *text = json_dumps(header, JSON_INDENT(2));

    json_decref(header);
    return g_file_set_contents(path, text, -1, error);
}

bool backup_seal(const struct backup *backup, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GTree) sums = g_tree_new((GCompareFunc)strcmp);
    struct digest digests[G_N_ELEMENTS(sealed)];

    if (!write_header(backup, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(sealed); i++) {
        if (!filing_sha256(arena_printf(arena, "%s/%s", backup->dir, sealed[i]), NULL, &digests[i],
                           error))
            return false;
        g_tree_insert(sums, (char *)sealed[i], digests[i].sha256);
    }
    if (!folder_sync_file_system(backup->dir, error) || !manifest_write(backup->dir, sums, error))
        return false;
    remove(arena_printf(arena, "%s/" BACKUP_UNFINISHED, backup->dir));
    return folder_sync_file_system(backup->dir, error);
}

static bool holds(const char *dir, const char *name)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);

    return g_file_test(path, G_FILE_TEST_EXISTS);
}

bool backup_is_sealed(const char *dir)
{
    return holds(dir, MANIFEST_NAME);
}

bool backup_peek(struct arena *arena, const char *dir, struct backup *backup_r, GError **error)
{
    json_t *header = json_load_file(arena_printf(arena, "%s/" BACKUP_HEADER, dir), 0, NULL);
    json_int_t format = json_integer_value(json_object_get(header, "format"));
    json_int_t time, tables, rows, files, bytes;

    arena_own(arena, header, (GDestroyNotify)json_decref);
    *backup_r = (struct backup){.dir = arena_text(arena, dir)};
    if (format > BACKUP_FORMAT)
        return fail(
            error, ERROR_INPUT,
            "the backup %s has format %lld, from a newer Tender than this one; install that", dir,
            format);
    if (format < 1 ||
        json_unpack(header, "{si sI ss ss sI sI sI sI}", "schema", &backup_r->schema, "time", &time,
                    "project", &backup_r->project_dir, "url", &backup_r->url, "tables", &tables,
                    "rows", &rows, "files", &files, "bytes", &bytes) != 0)
        return fail_damaged(dir, BACKUP_HEADER, "cannot be read", error);
    backup_r->time = time;
    backup_r->totals =
        (struct backup_totals){.tables = tables, .rows = rows, .files = files, .bytes = bytes};
    return true;
}

static bool check_sum(const char *dir, const char *name, const char *sha256, const char *copy,
                      GError **error)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    struct digest digest;

    if (access(path, F_OK) != 0 && errno == ENOENT)
        return fail_damaged(dir, name, "is missing", error);
    return filing_sha256(path, copy, &digest, error) &&
           (g_strcmp0(digest.sha256, sha256) == 0 ||
            fail_damaged(dir, name, "does not match its checksum", error));
}

bool backup_check_file(struct backup *backup, const struct backup_entry *entry, const char *copy,
                       GError **error)
{
    output_progress("files checked", backup->checked_files++, backup->totals.files);
    return check_sum(backup->dir, entry->path, entry->sha256, copy, error);
}

bool backup_open(struct arena *arena, const char *dir, struct backup *backup_r, GError **error)
{
    if (access(dir, R_OK | X_OK) != 0)
        return fail_errno(error, "cannot read the backup %s", dir);
    if (!holds(dir, BACKUP_LIST) && !holds(dir, BACKUP_HEADER) && !holds(dir, BACKUP_UNFINISHED))
        return fail(error, ERROR_INPUT, "%s is not a folder that `tender backup` made", dir);
    if (!backup_is_sealed(dir))
        return fail(error, ERROR_INPUT,
                    "the backup %s is not whole: it has no " MANIFEST_NAME ", so it was cut off or "
                    "is still being written; use an earlier one",
                    dir);
    if (!backup_peek(arena, dir, backup_r, error))
        return false;
    g_autoptr(GTree) sums = manifest_read(dir, error);

    for (size_t i = 0; sums && i < G_N_ELEMENTS(sealed); i++)
        if (!check_sum(dir, sealed[i], g_tree_lookup(sums, sealed[i]), NULL, error))
            return false;
    return sums != NULL;
}

static const char *unescaped(struct arena *arena, const char *text)
{
    return arena_own(arena, g_strcompress(text), g_free);
}

static bool parse_entry(struct arena *arena, const char *line, struct backup_entry *entry_r)
{
    char **fields = arena_own(arena, g_strsplit_set(line, "\t\n", -1), (GDestroyNotify)g_strfreev);

    if (g_strv_length(fields) <= FIELDS || !*fields[KIND] || !strchr("dfl", *fields[KIND]))
        return false;
    *entry_r = (struct backup_entry){
        .kind = (enum entry_kind)fields[KIND][0],
        .path = unescaped(arena, fields[PATH]),
        .mode = (unsigned)g_ascii_strtoull(fields[MODE], NULL, 8) & 0777,
        .service_owns = strchr(fields[OWNERS], 'u'),
        .service_group = strchr(fields[OWNERS], 'g'),
        .modify_time = g_ascii_strtoll(fields[MODIFY_TIME], NULL, 10),
        .bytes = g_ascii_strtoll(fields[BYTES], NULL, 10),
        .sha256 = fields[SHA256],
        .stamp = fields[STAMP],
        .target = unescaped(arena, fields[TARGET]),
    };
    return true;
}

/* The list goes depth first, so an entry lies in the latest folder or in one above that. */
static bool follows(GString *latest_folder, const struct backup_entry *entry)
{
    const char *slash = strrchr(entry->path, '/'), *name = slash ? slash + 1 : entry->path;

    if (!*name || g_str_equal(name, ".") || g_str_equal(name, "..") ||
        strncmp(entry->path, latest_folder->str, (size_t)(name - entry->path)) != 0)
        return false;
    if (entry->kind == ENTRY_FOLDER)
        g_string_printf(latest_folder, "%s/", entry->path);
    return true;
}

bool backup_each(const struct backup *backup, backup_visitor *visit, void *context, GError **error)
{
    g_autofree char *path = g_build_filename(backup->dir, BACKUP_LIST, NULL), *line = NULL;
    g_autoptr(FILE) list = fopen(path, "re");
    g_autoptr(GString) latest_folder = g_string_new(NULL);

    for (size_t room = 0; list && getline(&line, &room, list) > 0;) {
        g_autoptr(Arena) arena = arena_new();
        struct backup_entry entry;

        if (!parse_entry(arena, line, &entry) || !follows(latest_folder, &entry))
            return fail_damaged(backup->dir, BACKUP_LIST, "has a line that is no entry", error);
        if (!visit(&entry, arena, context, error))
            return false;
    }
    return (list && !ferror(list)) || fail_errno(error, "cannot read %s", path);
}
