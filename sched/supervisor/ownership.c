#include "supervisor/ownership.h"

#include "base/arena.h"
#include "base/descriptor.h"
#include "base/layout.h"
#include "base/service_user.h"
#include "model/batch.h"
#include "supervisor/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <pwd.h>

#define INPUT_FOLDERS 256
#define WALK_DESCRIPTORS 16

/* What stays root's, with the service user's group. run/ is sticky, so
 * that services can replace only their own files there. */
static const struct {
    const char *name;
    mode_t mode;
} lent[] = {
    {".", 0750},
    {PATH_KEYS, 0750},
    {PATH_SIGN_PUBLIC, 0644},
    {PATH_UPLOAD_SECRET, 0640},
    {PATH_TERMS, 0644},
    {PATH_LOG, 0750},
    {PATH_DOWNLOAD, 0755},
    {PATH_RUN, S_ISGID | S_ISVTX | 0770},
};

static const char *const given[] = {PATH_DATABASE, PATH_UPLOAD, PATH_RESULTS, PATH_ARCHIVE,
                                    PATH_STATISTICS};

/* nftw passes its visitors no context. */
static struct service_user user;

bool ownership_make_user(GError **error)
{
    static const char command[] = "/usr/sbin/useradd --system --user-group --no-create-home "
                                  "--home-dir /nonexistent --shell /usr/sbin/nologin " //
        SERVICE_USER_NAME;
    g_autofree char *complaint = NULL;

    if (getpwnam(SERVICE_USER_NAME))
        return true;
    /* If it fails, another `tender` may have been quicker. */
    g_spawn_command_line_sync(command, NULL, &complaint, NULL, NULL);
    return getpwnam(SERVICE_USER_NAME) ||
           fail(error, ERROR_SYSTEM,
                "services do not run as root, and their user could not be made. Make a system "
                "user named " SERVICE_USER_NAME ", or run `tender` as an ordinary user. %s",
                complaint ? g_strchomp(complaint) : "There is no useradd.");
}

static int give(const char *path, const struct stat *status G_GNUC_UNUSED, int kind G_GNUC_UNUSED,
                struct FTW *place G_GNUC_UNUSED)
{
    return lchown(path, user.uid, user.gid);
}

static int give_leftover(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    bool is_roots =
        place->level == 0 || g_str_has_suffix(path, ".pid") || g_str_has_suffix(path, ".lock");

    return is_roots ? 0 : give(path, status, kind, place);
}

static int publish(const char *path, const struct stat *status, int kind,
                   struct FTW *place G_GNUC_UNUSED)
{
    mode_t wanted = kind == FTW_DP ? 0555 : kind == FTW_F ? 0444 : 0;

    return (status->st_mode & wanted) == wanted ? 0 : chmod(path, status->st_mode | wanted);
}

/* Follows no link but the folder's own name, and visits the folder last. */
static bool walk(struct arena *arena, const char *dir, const char *name,
                 int (*visit)(const char *, const struct stat *, int, struct FTW *))
{
    return nftw(arena_printf(arena, "%s/%s/.", dir, name), visit, WALK_DESCRIPTORS,
                FTW_DEPTH | FTW_PHYS) == 0;
}

/* A folder that is the user's already is not entered, since the user may be moving things in it.
 * One that is not was made, copied or restored by root. */
static bool give_folders(struct arena *arena, const char *dir)
{
    struct stat status;

    for (size_t i = 0; i < G_N_ELEMENTS(given); i++) {
        if (stat(arena_printf(arena, "%s/%s", dir, given[i]), &status) == 0 &&
            status.st_uid != user.uid && !walk(arena, dir, given[i], give))
            return false;
    }
    return stat(arena_printf(arena, "%s/" PATH_RUN, dir), &status) == 0 &&
           (status.st_gid == user.gid || walk(arena, dir, PATH_RUN, give_leftover));
}

/* The life cycle deletes inputs, so it gets their folders. Apps lie where it cannot write. */
static bool give_input_folders(struct arena *arena, const char *dir)
{
    for (int i = 0; i < INPUT_FOLDERS; i++) {
        const char *path = arena_printf(arena, "%s/" PATH_DOWNLOAD "/%02x", dir, i);

        if ((mkdir(path, 0755) != 0 && errno != EEXIST) || chmod(path, 0755) != 0 ||
            chown(path, user.uid, user.gid) != 0)
            return false;
    }
    return true;
}

/* Their writers open these again after a rotation, and cannot make files in log/. */
static bool give_logs(struct arena *arena, const char *dir)
{
    static const char *const logs[] = {"access",    "requests", "nginx",     "feeder",
                                       "lifecycle", "upload",   "scheduler", "web"};

    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++) {
        g_auto(Descriptor) log = open(arena_printf(arena, "%s/" PATH_LOG "/%s.log", dir, logs[i]),
                                      O_WRONLY | O_CREAT | O_CLOEXEC, 0640);

        if (log < 0 || fchown(log, user.uid, user.gid) != 0)
            return false;
    }
    return true;
}

static bool lend(struct arena *arena, const char *dir)
{
    for (size_t i = 0; i < G_N_ELEMENTS(lent); i++) {
        const char *path = arena_printf(arena, "%s/%s", dir, lent[i].name);

        if ((chown(path, 0, user.gid) != 0 || chmod(path, lent[i].mode) != 0) && errno != ENOENT)
            return false;
    }
    /* Whatever a copy or a restore has made of them. */
    chmod(arena_printf(arena, "%s/" PATH_SIGN_PRIVATE, dir), 0600);
    chmod(arena_printf(arena, "%s/" PATH_SETTINGS, dir), 0600);
    return true;
}

bool ownership_divide(const char *dir, GError **error)
{
    g_autoptr(Arena) arena = arena_new();

    if (geteuid() != 0)
        return true;
    if (!ownership_make_user(error))
        return false;
    service_user_find(&user);
    return (give_folders(arena, dir) && give_input_folders(arena, dir) && give_logs(arena, dir) &&
            (walk(arena, dir, PATH_HTML, publish) || errno == ENOENT) && lend(arena, dir)) ||
           fail_errno(error,
                      "services do not run as root; run `tender` as an ordinary user, or move the "
                      "project, since root cannot give the user " SERVICE_USER_NAME
                      " its part of %s",
                      dir);
}

int ownership_open(const char *path, int flags)
{
    int file = open(path, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    struct stat status;

    if (file < 0 ||
        (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid()))
        return file;
    close(file);
    errno = EPERM;
    return -1;
}
