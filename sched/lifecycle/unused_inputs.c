/* Deletes the input files that no job needs. Their rows stay locked meanwhile, and a submission
 * puts its files in place only once it holds those locks. */
#include "base/file_hold.h"
#include "base/layout.h"
#include "db/cleanup.h"
#include "lifecycle/duties.h"

#include <errno.h>
#include <unistd.h>

#define FILES_AT_ONCE 500

static bool delete_file(const char *path, GError **error)
{
    return unlink(path) == 0 || errno == ENOENT || fail_errno(error, "cannot delete %s", path);
}

static bool delete_some(struct db *db, void *context, GError **error)
{
    struct round *round = context;
    Names names;

    if (!db_inputs_take_unused(db, round->arena, FILES_AT_ONCE, &names, error))
        return false;
    if (file_hold_is_on()) {
        db_rollback(db);
        return true;
    }
    LIST_EACH (name, names) {
        const char *path = job_input_path(round->arena, *name);

        if (!delete_file(arena_printf(round->arena, PATH_DOWNLOAD "/%s.gz", path), error) ||
            !delete_file(arena_printf(round->arena, PATH_DOWNLOAD "/%s", path), error))
            return false;
    }
    round->again = names.count == FILES_AT_ONCE;
    return true;
}

bool unused_inputs(struct round *round, GError **error)
{
    return db_transact(round->db, delete_some, round, error);
}
