#include "tools/apps/admin_program.h"

#include "base/service_user.h"
#include "supervisor/part.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

/* A script must be readable too. */
static bool user_can_run(struct service_user user, const char *dir, const char *program)
{
    pid_t child = fork();
    int status = 0;

    if (child == 0)
        _exit(chdir(dir) != 0 || !service_user_become(user) || access(program, R_OK | X_OK) != 0);
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

/* Whether a project that runs has its own view of the file system, which lacks this path. */
static bool is_hidden(const struct cli *cli, const char *path)
{
    const char *view =
        arena_printf(cli->arena, "/proc/%d/root", part_pid(cli->dir, PART_SUPERVISOR));

    return access(view, F_OK) == 0 &&
           access(arena_printf(cli->arena, "%s%s", view, path), F_OK) != 0 && errno == ENOENT;
}

bool admin_program_take(const struct cli *cli, const char *path, const char **program_r,
                        GError **error)
{
    const char *whole = arena_own(cli->arena, g_canonicalize_filename(path, NULL), g_free);
    struct service_user user;

    *program_r = g_str_has_prefix(whole, cli_path(cli, ""))
                     ? arena_printf(cli->arena, ".%s", whole + strlen(cli->dir))
                     : whole;
    if (access(whole, X_OK) != 0)
        return fail(error, ERROR_INPUT, "%s is not executable; use chmod +x", whole);
    if (is_hidden(cli, whole))
        return fail(error, ERROR_INPUT,
                    "the project's systemd unit hides %s, as it does /home and /tmp; put it in %s "
                    "or /usr/local/bin",
                    whole, cli->dir);
    return !service_user_find(&user) || user_can_run(user, cli->dir, *program_r) ||
           fail(error, ERROR_INPUT,
                "the services run as the user " SERVICE_USER_NAME ", who may not run %s or enter a "
                "folder above it; put it in %s or /usr/local/bin, with chmod a+rx",
                whole, cli->dir);
}
