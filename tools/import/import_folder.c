#include "tools/import/import_folder.h"

#include "proto/old_text.h"
#include "tools/files/admin_file.h"

#include <stdlib.h>

#define DEFAULT_FANOUT 1024

const char *old_folder_path(struct arena *arena, const struct old_folder *folder, const char *name)
{
    return arena_printf(arena, "%s/%s", folder->dir, name);
}

bool old_folder_has(const struct old_folder *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder->dir, name, NULL);

    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* A folder that was copied from another machine still names its first place. */
static const char *find_folder(struct arena *arena, const struct old_folder *folder,
                               const char *option, const char *usual)
{
    const char *named = old_child_text(folder->config, option);

    return g_path_is_absolute(named) && g_file_test(named, G_FILE_TEST_IS_DIR)
               ? named
               : old_folder_path(arena, folder, usual);
}

static bool read_config(struct arena *arena, struct span text, struct old_folder *folder,
                        GError **error)
{
    static const char *const needed[] = {"master_url", "db_name", "upload_url", "download_url"};

    if (!(folder->root = xml_file_parse(arena, text, "boinc", error)))
        return false;
    if (!(folder->config = element_child(folder->root, "config")))
        return fail(error, ERROR_INPUT, "it has no <config> in <boinc>");
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++)
        if (!*old_child_text(folder->config, needed[i]))
            return element_fail(folder->config, error, "<config> has no <%s>", needed[i]);

    const struct element *fanout = element_child(folder->config, "uldl_dir_fanout");
    return !fanout ||
           g_ascii_string_to_signed(fanout->text, 10, 0, G_MAXINT, &folder->fanout, NULL) ||
           element_fail(fanout, error, "<uldl_dir_fanout> is not a whole number");
}

bool old_folder_open(struct arena *arena, const char *dir, struct old_folder *folder_r,
                     GError **error)
{
    *folder_r = (struct old_folder){.dir = dir, .fanout = DEFAULT_FANOUT};
    const char *path = old_folder_path(arena, folder_r, "config.xml");
    struct span text;

    if (!admin_file_read(arena, path, &text, error))
        return false;
    if (!read_config(arena, text, folder_r, error))
        return admin_file_blame(path, error);
    const char *url = old_child_text(folder_r->config, "download_url");

    folder_r->download_url = g_str_has_suffix(url, "/") ? url : arena_printf(arena, "%s/", url);
    folder_r->key_dir = find_folder(arena, folder_r, "key_dir", "keys");
    folder_r->download_dir = find_folder(arena, folder_r, "download_dir", "download");
    folder_r->upload_dir = find_folder(arena, folder_r, "upload_dir", "upload");
    return true;
}

const char *old_folder_fan_out(struct arena *arena, const struct old_folder *folder,
                               const char *name)
{
    if (folder->fanout == 0)
        return name;
    g_autofree char *md5 = g_compute_checksum_for_string(G_CHECKSUM_MD5, name, -1);

    md5[8] = '\0';
    return arena_printf(arena, "%lx/%s", strtol(md5 + 1, NULL, 16) % folder->fanout, name);
}

OldCommands old_folder_commands(struct arena *arena, const struct old_folder *folder,
                                const char *group)
{
    const struct element *parent = element_child(folder->root, group);
    OldCommands commands = {0};

    if (!parent)
        return commands;
    LIST_EACH (entry, parent->children) {
        char **words;

        if (!old_child_flag(entry, "disabled") &&
            g_shell_parse_argv(old_child_text(entry, "cmd"), NULL, &words, NULL))
            *LIST_ADD(arena, commands) = arena_own(arena, words, (GDestroyNotify)g_strfreev);
    }
    return commands;
}

bool old_command_is(char **words, const char *program)
{
    g_autofree char *name = g_path_get_basename(words[0]);

    return g_str_equal(name, program);
}
