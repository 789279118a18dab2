#include "tools/backup/restore_settings.h"

#include "base/layout.h"
#include "proto/address.h"
#include "proto/settings_file.h"
#include "tools/cli/output.h"
#include "tools/project/new_project.h"

const char *restore_moved_path(struct arena *arena, const struct backup *backup, const char *dir,
                               const char *path)
{
    return g_str_has_prefix(path, arena_printf(arena, "%s/", backup->project_dir))
               ? arena_printf(arena, "%s%s", dir, path + strlen(backup->project_dir))
               : path;
}

static void move_paths(struct arena *arena, const struct backup *backup, const char *dir,
                       struct settings *settings)
{
    const char **paths[] = {&settings->web.tls_certificate, &settings->web.tls_key,
                            &settings->database.password_file, &settings->database.tls_ca};

    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        *paths[i] = restore_moved_path(arena, backup, dir, *paths[i]);
}

/* Or this project would send its clients to the original. The paths stay, since clients that are
 * attached know them. */
static void move_urls(struct arena *arena, const char *url, struct settings *settings)
{
    const char **urls[] = {&settings->project.scheduler_url, &settings->project.upload_url,
                           &settings->project.download_url};
    int origin_length = (int)(address_url_path(url) - url);

    for (size_t i = 0; i < G_N_ELEMENTS(urls); i++)
        if (**urls[i])
            *urls[i] =
                arena_printf(arena, "%.*s%s", origin_length, url, address_url_path(*urls[i]));
}

bool restore_settings(struct arena *arena, const struct backup *backup, struct restore_place place,
                      struct settings *settings_r, bool *changed_r, GError **error)
{
    const char *edited = arena_printf(arena, "%s/" BACKUP_FILES "/" PATH_SETTINGS, backup->dir);
    const char *in_force = arena_printf(arena, "%s/" BACKUP_SETTINGS, backup->dir);
    g_autoptr(GError) fault = NULL;

    if (!settings_read(arena, edited, settings_r, &fault)) {
        output_warning("%s; the settings that were in force are used instead", fault->message);
        if (!settings_read(arena, in_force, settings_r, error))
            return false;
    }
    const struct settings original = *settings_r;

    if ((place.url && !settings_assign(arena, arena_printf(arena, "project.url=%s", place.url),
                                       settings_r, error)) ||
        !new_project_assign(arena, place.assignments, settings_r, error))
        return false;
    if (!g_str_equal(settings_r->project.url, original.project.url))
        move_urls(arena, settings_r->project.url, settings_r);
    move_paths(arena, backup, place.dir, settings_r);
    /* Again, since what the admin gave stays as it was given. */
    if (!new_project_assign(arena, place.assignments, settings_r, error))
        return false;
    *changed_r =
        fault || !g_str_equal(settings_text(arena, settings_r), settings_text(arena, &original));
    return settings_check(settings_r, error);
}
