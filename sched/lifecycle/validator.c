#include "lifecycle/validator.h"

#include "base/folder.h"
#include "base/gzip.h"
#include "base/layout.h"
#include "base/service.h"
#include "lifecycle/outputs.h"
#include "lifecycle/program.h"
#include "upload/moved.h"

#include <errno.h>
#include <gio/gio.h>
#include <unistd.h>

#define BLOCK_BYTES 65536

static enum answer later(struct validator_case *self, const GError *error)
{
    self->trouble = arena_printf(self->round->arena, "validator: %s", error->message);
    return ANSWER_LATER;
}

/* ANSWER_YES, ANSWER_MISSING or ANSWER_LATER. */
static enum answer find_output(struct validator_case *self, const char *path)
{
    g_autoptr(GError) error = NULL;

    if (access(path, F_OK) == 0 || (errno == ENOENT && moved_settle(path)))
        return ANSWER_YES;
    if (errno == ENOENT)
        return ANSWER_MISSING;
    fail_errno(&error, "cannot look for %s", path);
    return later(self, error);
}

static enum answer find_outputs(struct validator_case *self, const struct copy_record *copy)
{
    enum answer answer = ANSWER_YES;

    for (size_t i = 0; i < self->app->output.slots.count && answer == ANSWER_YES; i++)
        if (!self->app->output.slots.items[i].optional)
            answer = find_output(self, outputs_path(self->round->arena, copy, i));
    return answer;
}

/* An optional output may be left out, but not broken off, and not added later. */
static enum answer close_optional(struct validator_case *self, const char *path)
{
    g_autoptr(GError) error = NULL;
    enum answer found = find_output(self, path);

    if (found != ANSWER_MISSING)
        return found;
    if (access(arena_printf(self->round->arena, "%s.part", path), F_OK) == 0)
        return ANSWER_MISSING;
    return outputs_seal(path, &error) ? ANSWER_YES : later(self, error);
}

/* A gzip header names the system that wrote it, so such outputs are compared unpacked. */
static GInputStream *open_output(const char *path, bool gzipped, GError **error)
{
    g_autoptr(GFile) file = g_file_new_for_path(path);
    g_autoptr(GInputStream) stream = (GInputStream *)g_file_read(file, NULL, error);

    if (!stream || !gzipped)
        return g_steal_pointer(&stream);
    return gzip_reader(stream);
}

static bool same_contents(const char *path_a, const char *path_b, bool gzipped, GError **error)
{
    g_autoptr(GInputStream) a = open_output(path_a, gzipped, error);
    g_autoptr(GInputStream) b = a ? open_output(path_b, gzipped, error) : NULL;
    char block_a[BLOCK_BYTES], block_b[BLOCK_BYTES];
    size_t length_a, length_b;

    do {
        if (service_stopping())
            return fail(error, ERROR_SYSTEM, "stopped with the service");
        if (!b || !g_input_stream_read_all(a, block_a, BLOCK_BYTES, &length_a, NULL, error) ||
            !g_input_stream_read_all(b, block_b, BLOCK_BYTES, &length_b, NULL, error) ||
            length_a != length_b || memcmp(block_a, block_b, length_a) != 0)
            return false;
    } while (length_a == BLOCK_BYTES);
    return true;
}

static enum answer compare_slot(struct validator_case *self, const struct copy_record *a,
                                const struct copy_record *b, size_t slot)
{
    const char *path_a = outputs_path(self->round->arena, a, slot);
    const char *path_b = outputs_path(self->round->arena, b, slot);
    enum answer has_a = find_output(self, path_a), has_b = find_output(self, path_b);
    g_autoptr(GError) error = NULL;

    if (has_a == ANSWER_LATER || has_b == ANSWER_LATER)
        return ANSWER_LATER;
    if (has_a == ANSWER_MISSING || has_b == ANSWER_MISSING)
        return has_a == has_b ? ANSWER_YES : ANSWER_NO;
    if (same_contents(path_a, path_b, self->app->output.slots.items[slot].gzip, &error))
        return ANSWER_YES;
    /* These two are broken gzip data, which is the host's doing. */
    if (!error || g_error_matches(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA) ||
        g_error_matches(error, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT))
        return ANSWER_NO;
    return later(self, error);
}

static enum answer compare_bits(struct validator_case *self, const struct copy_record *a,
                                const struct copy_record *b)
{
    enum answer answer = ANSWER_YES;

    for (size_t i = 0; i < self->app->output.slots.count && answer == ANSWER_YES; i++)
        if (!self->app->output.slots.items[i].no_validate)
            answer = compare_slot(self, a, b, i);
    return answer;
}

/* b is NULL for a check. */
static enum answer ask_program(struct validator_case *self, const struct copy_record *a,
                               const struct copy_record *b)
{
    struct arena *arena = self->round->arena;
    const char *folder = arena_printf(arena, PATH_UPLOAD "/.check-%ld", self->app->id);
    const char *folder_a = arena_printf(arena, "%s/a", folder);
    const char *folder_b = b ? arena_printf(arena, "%s/b", folder) : NULL;
    const char *argv[] = {self->app->validator_program,
                          b ? "compare" : "check",
                          self->job->name,
                          folder_a,
                          folder_b,
                          NULL};
    g_autoptr(GError) error = NULL;
    bool agreed = false;
    bool answered = outputs_gather(arena, self->app, a, folder_a, &error) &&
                    (!b || outputs_gather(arena, self->app, b, folder_b, &error)) &&
                    program_run(argv, self->round->catalog->settings.lifecycle.program_seconds,
                                &agreed, &error);

    folder_remove(folder);
    return !answered ? later(self, error) : agreed ? ANSWER_YES : ANSWER_NO;
}

/* Even an optional output counts: nothing shows whether the original project took it. */
static bool lost_in_restore(struct validator_case *self, const struct copy_record *copy)
{
    if (!restoration_interrupted(&self->round->catalog->restoration, copy->sent_time,
                                 copy->end_time))
        return false;
    for (size_t i = 0; i < self->app->output.slots.count; i++)
        if (find_output(self, outputs_path(self->round->arena, copy, i)) == ANSWER_MISSING)
            return true;
    return false;
}

static enum answer check(void *context, const struct copy_record *copy)
{
    struct validator_case *self = context;

    if (lost_in_restore(self, copy))
        return ANSWER_LOST;
    enum answer found = find_outputs(self, copy);

    for (size_t i = 0; i < self->app->output.slots.count && found == ANSWER_YES; i++)
        if (self->app->output.slots.items[i].optional)
            found = close_optional(self, outputs_path(self->round->arena, copy, i));
    if (found != ANSWER_YES || self->app->validator != VALIDATOR_PROGRAM)
        return found;
    return ask_program(self, copy, NULL);
}

static enum answer compare(void *context, const struct copy_record *a, const struct copy_record *b)
{
    struct validator_case *self = context;

    if (self->app->validator == VALIDATOR_PRESENT)
        return ANSWER_YES;

    enum answer found = find_outputs(self, a);
    if (found == ANSWER_YES)
        found = find_outputs(self, b);
    if (found != ANSWER_YES)
        return found;
    return self->app->validator == VALIDATOR_BITWISE ? compare_bits(self, a, b)
                                                     : ask_program(self, a, b);
}

struct judge validator_judge(struct validator_case *validator_case)
{
    return (struct judge){check, compare, validator_case};
}
