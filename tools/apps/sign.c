/* tender sign: detached signatures, for a private key that is kept off the server. */
#include "base/layout.h"
#include "proto/signature.h"
#include "tools/cli/output.h"
#include "tools/files/admin_file.h"
#include "tools/files/filing.h"

static char *key_path;

static bool sign_file(struct cli *cli, const char *key, const char *path, json_t *rows,
                      GError **error)
{
    const char *target = arena_printf(cli->arena, "%s.sig", path);
    struct digest digest;

    if (!filing_digest(path, &digest, error))
        return false;
    g_autofree char *signature = signature_sign(key, digest.md5, error);

    if (!signature || !g_file_set_contents(target, signature, -1, error))
        return false;
    json_array_append_new(rows, json_pack("{so so ss}", "file", cell_from_text(path), "signature",
                                          cell_from_text(target), "sha256", digest.sha256));
    return true;
}

static bool sign(struct cli *cli, GError **error)
{
    static const struct column columns[] = {
        {"signature", "Wrote", CELL_PLAIN}, {"sha256", "For the SHA-256", CELL_PLAIN}, {0}};
    const char *path = key_path ? key_path : cli_path(cli, PATH_SIGN_PRIVATE);
    json_auto_t *rows = json_array();
    struct span key;

    if (!key_path && !g_file_test(path, G_FILE_TEST_EXISTS))
        return fail(error, ERROR_INPUT, "there is no %s; name the private key with --key", path);
    if (!admin_file_read(cli->arena, path, &key, error))
        return false;
    for (char **file = cli->args; *file; file++)
        if (!g_str_has_suffix(*file, ".sig") && !sign_file(cli, key.bytes, *file, rows, error))
            return false;
    output_table(cli, json_incref(rows), columns, "Nothing to sign.");
    return true;
}

static const GOptionEntry options[] = {
    {"key", 0, 0, G_OPTION_ARG_FILENAME, &key_path,
     "the private key (the project's " PATH_SIGN_PRIVATE ")", "FILE"},
    {0},
};

COMMAND(sign, .name = "sign", .arguments = "FILE...", .min_args = 1, .max_args = -1,
        .summary = "Sign app files on a machine that has the private key",
        .details = "Writes FILE.sig beside each file, for `tender version add` and `import`. With "
                   "--key it needs\nno project.",
        .examples = "tender sign --key /media/stick/code_sign_private fold fold.exe",
        .options = options, .run = sign);
