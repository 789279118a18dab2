/* The check of `tender doctor` that downloads app files, and verifies them as a client does. */
#include "proto/signature.h"
#include "tools/doctor/doctor.h"

#include <gio/gio.h>

#define FIX_FILE "Put the file back from a backup, and clear any cache; or add a new version."

struct arrival {
    GConverter *gunzip; /* or NULL */
    GChecksum *md5;
    double bytes, expected_bytes;
};

static bool count(struct arrival *arrival, const char *bytes, size_t length)
{
    g_checksum_update(arrival->md5, (const guchar *)bytes, (gssize)length);
    return (arrival->bytes += (double)length) <= arrival->expected_bytes;
}

static bool take(void *context, struct span rest)
{
    struct arrival *arrival = context;
    char plain[1 << 16];
    size_t used, made = 0;

    if (!arrival->gunzip)
        return count(arrival, rest.bytes, rest.length);
    while (rest.length > 0 || made == sizeof plain) {
        /* An error is damage, which the checksum shows, or only that more input is needed. */
        GConverterResult result = g_converter_convert(arrival->gunzip, rest.bytes, rest.length,
                                                      plain, sizeof plain, 0, &used, &made, NULL);

        if (result == G_CONVERTER_ERROR)
            return rest.length == 0;
        if (!count(arrival, plain, made))
            return false;
        if (result == G_CONVERTER_FINISHED)
            break;
        rest = (struct span){rest.bytes + used, rest.length - used};
    }
    return true;
}

static void check_url(struct exam *exam, const struct version_file *file, const char *plain_url)
{
    bool gzipped = file->gzipped_bytes > 0;
    const char *url = arena_printf(exam->cli->arena, "%s%s", plain_url, gzipped ? ".gz" : "");
    g_autoptr(GZlibDecompressor) gunzip =
        gzipped ? g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP) : NULL;
    g_autoptr(GChecksum) md5 = g_checksum_new(G_CHECKSUM_MD5);
    struct arrival arrival = {G_CONVERTER(gunzip), md5, 0, file->bytes};
    struct fetched reply = fetch(
        exam->cli->arena, (struct fetch){url, exam->ca_file, .take = take, .context = &arrival});

    if (reply.trouble && (reply.status >= 400 || reply.code != CURLE_WRITE_ERROR))
        doctor_fail(exam, "downloads",
                    reply.status == 403 ? "Let everyone read the file: chmod -R a+rX download."
                                        : FIX_FILE,
                    "%s: %s", url, reply.trouble);
    else if (!g_str_equal(g_checksum_get_string(md5), file->md5))
        doctor_fail(exam, "downloads", FIX_FILE, "%s is not the file that was added", url);
}

static void check_file(struct exam *exam, const struct version_file *file)
{
    const struct catalog *catalog = exam->cli->catalog;
    g_autofree char *path = g_uri_escape_string(file->path, "/+=,@", FALSE);
    g_autofree char *valid =
        signature_check(catalog->code_sign_key, file->md5, file->signature, NULL);

    if (!valid)
        doctor_fail(exam, "signatures",
                    "Put back the key that clients know, or add the files as a new version.",
                    "%s is not signed with the key in keys/code_sign_public", file->name);
    if (file->urls.count == 0)
        check_url(exam, file, arena_printf(exam->cli->arena, "%s%s", catalog->urls.download, path));
    LIST_EACH (url, file->urls)
        check_url(exam, file, *url);
}

void doctor_check_downloads(struct exam *exam)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    int failures = exam->failures;

    LIST_EACH (app, exam->cli->catalog->apps)
        LIST_EACH (version, app->current)
            LIST_EACH (file, (*version)->files)
                if (g_hash_table_add(seen, (void *)file->name))
                    check_file(exam, file);
    if (exam->failures == failures)
        doctor_pass(exam, "downloads", "app files that match their checksums and signatures: %u",
                    g_hash_table_size(seen));
}
