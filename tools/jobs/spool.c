#include "tools/jobs/spool.h"

#include <unistd.h>

/* The three texts follow it, each with its NUL. */
struct record {
    int64_t line;
    struct job_size size;
    size_t name_bytes, args_bytes, inputs_bytes;
};

FILE *spool_open(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "submit-XXXXXX", NULL);
    int file = g_mkstemp(path);
    FILE *spool = file >= 0 && unlink(path) == 0 ? fdopen(file, "w+") : NULL;

    if (!spool)
        fail_errno(error, "cannot make a temporary file in %s", folder);
    return spool;
}

bool spool_write(FILE *spool, const struct spooled_job *job, GError **error)
{
    struct record record = {job->line, job->size, strlen(job->text.name) + 1,
                            strlen(job->text.args) + 1, strlen(job->text.inputs) + 1};

    fwrite_unlocked(&record, sizeof record, 1, spool);
    fwrite_unlocked(job->text.name, record.name_bytes, 1, spool);
    fwrite_unlocked(job->text.args, record.args_bytes, 1, spool);
    fwrite_unlocked(job->text.inputs, record.inputs_bytes, 1, spool);
    return !ferror_unlocked(spool) || fail_errno(error, "cannot write the temporary list of jobs");
}

bool spool_rewind(FILE *spool, GError **error)
{
    return fseek(spool, 0, SEEK_SET) == 0 ||
           fail_errno(error, "cannot write the temporary list of jobs");
}

static bool read_exactly(FILE *spool, void *into, size_t bytes, GError **error)
{
    return fread(into, bytes, 1, spool) == 1 ||
           fail_errno(error, "cannot read the temporary list of jobs");
}

bool spool_read(FILE *spool, struct arena *arena, struct spooled_job *job_r, GError **error)
{
    struct record record;

    if (!read_exactly(spool, &record, sizeof record, error))
        return false;
    size_t bytes = record.name_bytes + record.args_bytes + record.inputs_bytes;
    char *name = arena_alloc(arena, bytes);
    const char *args = name + record.name_bytes;

    *job_r = (struct spooled_job){record.line, {name, args, args + record.args_bytes}, record.size};
    return read_exactly(spool, name, bytes, error);
}
