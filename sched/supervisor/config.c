#include "supervisor/config.h"

#include "base/layout.h"
#include "base/text.h"
#include "proto/address.h"
#include "proto/settings_file.h"
#include "supervisor/paths.h"

#include <sys/stat.h>

#define MOST_NGINX_WORKERS 8
#define LARGE_REQUESTS_AT_ONCE "4" /* from one address */
#define BURST_SECONDS 10
#define UPLOAD_HEADER_BYTES 65536

/* A template marks each place as @NAME@. Lists of fillings end with {0}. */
struct filling {
    const char *mark, *text;
};

static gboolean fill_mark(const GMatchInfo *match, GString *result, void *fillings)
{
    g_autofree char *mark = g_match_info_fetch(match, 0);
    const struct filling *filling = fillings;

    while (filling->mark && !g_str_equal(filling->mark, mark))
        filling++;
    g_string_append(result, filling->mark ? filling->text : mark);
    return FALSE;
}

static char *fill(const char *template_path, const struct filling *fillings, GError **error)
{
    g_autoptr(GRegex) marks = g_regex_new("@[A-Z_]+@", G_REGEX_RAW, 0, NULL);
    g_autofree char *text = NULL;

    if (!g_file_get_contents(template_path, &text, NULL, error))
        return NULL;
    return g_regex_replace_eval(marks, text, -1, 0, 0, fill_mark, (void *)fillings, error);
}

/* For the service user's group to read, if there is one: the file takes the group of run/. */
static bool save(const char *dir, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    mode_t mask = umask(0);
    bool saved =
        g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0640, error);

    umask(mask);
    return saved;
}

static bool save_filled(const char *dir, const char *name, const char *template_name,
                        const struct filling *fillings, GError **error)
{
    g_autofree char *template_path = layout_installed("share/tender/deploy", template_name);
    g_autofree char *text = fill(template_path, fillings, error);

    return text && save(dir, name, text, error);
}

static bool write_master_page(struct arena *arena, const char *dir, const struct settings *settings,
                              GError **error)
{
    const char *template_path = arena_printf(arena, "%s/" PATH_MASTER_TEMPLATE, dir);
    const char *scheduler = arena_printf(arena, "%s" URL_SCHEDULER, settings->project.url);
    g_autofree char *name = g_markup_escape_text(settings->project.name, -1);
    const struct filling fillings[] = {
        {"@NAME@", name}, {"@URL@", settings->project.url}, {"@SCHEDULER@", scheduler}, {0}};
    g_autofree char *page = fill(template_path, fillings, error);

    if (page && !strstr(page, arena_printf(arena, "<scheduler>%s</scheduler>", scheduler)))
        return fail(error, ERROR_INPUT,
                    "%s: clients need the line <!-- <scheduler>@SCHEDULER@</scheduler> -->",
                    template_path);
    return page && save(dir, PATH_MASTER_PAGE, page, error);
}

static const char *listen_lines(struct arena *arena, const struct settings *settings)
{
    g_autoptr(GPtrArray) listeners = address_listeners(settings, NULL);
    const char *lines = "";

    for (guint i = 0; listeners && i < listeners->len; i++) {
        g_autofree char *address = g_socket_connectable_to_string(listeners->pdata[i]);

        lines = arena_printf(arena, "%slisten %s backlog=4096; ", lines, address);
    }
    return lines;
}

static bool write_nginx_conf(struct arena *arena, const char *dir, const struct settings *settings,
                             GError **error)
{
    /* Each kept connection ties up one of the scheduler's threads. */
    int kept = settings->scheduler.threads / 4;
    int quarter_of_cpus = (int)g_get_num_processors() / 4; /* nginx does a tenth of the work */
    int workers = CLAMP(quarter_of_cpus, 1, MIN(kept, MOST_NGINX_WORKERS));
    int rate = settings->web.requests_per_second;
    int uploads = MAX(settings->upload.threads / 4, 2);
    const char *proxy = settings->web.proxy;
    const struct filling fillings[] = {
        {"@WORKERS@", arena_printf(arena, "%d", workers)},
        {"@KEPT@", arena_printf(arena, "%d", kept / workers)},
        {"@LISTEN@", listen_lines(arena, settings)},
        {"@PROXY@", *proxy ? arena_printf(arena, "set_real_ip_from %s;", proxy) : ""},
        {"@PATH@", address_url_path(settings->project.url)},
        {"@RATE@", arena_printf(arena, "%d", MAX(rate, 1))},
        {"@UPLOAD_LIMIT@", rate ? arena_printf(arena, "limit_conn uploaders %d;", uploads) : ""},
        {"@LARGE_AT_ONCE@", LARGE_REQUESTS_AT_ONCE},
        {"@LARGE_LIMIT@", rate ? "limit_conn large_senders " LARGE_REQUESTS_AT_ONCE ";" : ""},
        {"@REQUEST_LIMIT@", rate ? arena_printf(arena, "limit_req zone=addresses burst=%d nodelay;",
                                                rate * BURST_SECONDS)
                                 : ""},
        {"@REQUEST_BYTES@", arena_printf(arena, "%.0f", settings->scheduler.max_request_bytes)},
        {"@REQUEST_SIZE@",
         arena_text(arena, text_bytes(settings->scheduler.max_request_bytes).text)},
        {"@UPLOAD_BYTES@",
         arena_printf(arena, "%.0f", settings->upload.max_bytes + UPLOAD_HEADER_BYTES)},
        {"@UPLOAD_SIZE@", arena_text(arena, text_bytes(settings->upload.max_bytes).text)},
        {0},
    };

    return save_filled(dir, PATH_NGINX_CONF, "nginx.conf.in", fillings, error);
}

bool config_write(const char *dir, const struct settings *settings, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    const struct filling database[] = {
        {"@BUFFER_POOL@", arena_printf(arena, "%.0f", settings->database.buffer_pool_bytes)}, {0}};

    return write_master_page(arena, dir, settings, error) &&
           write_nginx_conf(arena, dir, settings, error) &&
           save_filled(dir, PATH_MARIADB_CONF, "mariadb.cnf.in", database, error) &&
           save(dir, PATH_APPLIED_SETTINGS, settings_text(arena, settings), error);
}
