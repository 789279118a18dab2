/* Brings a submission's input files into download/, each stored once by its contents.
 *
 * Files first gather in a private folder under download/.incoming, as copies or as links to what
 * is stored already. So the life cycle may delete a stored file at any time before the commit, and
 * putting files in place, which is done under locks, takes only links. */
#pragma once

#include "model/job.h"
#include "tools/cli/cli.h"

typedef struct input_store InputStore;

/* Relative paths are looked for in list_folder, which may be NULL, and the working directory. */
struct input_store *input_store_new(const struct cli *cli, const char *list_folder);

/* Removes the private folder, and any that a killed submission left. A file that was put in place
 * for jobs that were never committed has no row, and the life cycle deletes it in time. */
void input_store_free(struct input_store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(InputStore, input_store_free)

/* Gathers a file for a slot. A path is read only the first time it is given. */
bool input_store_add(struct input_store *store, const char *path, const struct input_slot *slot,
                     struct job_input *input_r, GError **error);

/* Makes what was gathered durable. Call it once, after the last input_store_add. */
bool input_store_sync(struct input_store *store, GError **error);

/* Counts the uses by one new job, whose inputs are given as in struct job_text. */
void input_store_use(struct input_store *store, const char *inputs);
void input_store_forget_uses(struct input_store *store);

/* In the submission's transaction: records the uses, which locks their rows, and then puts each
 * file that is used durably in place. */
bool input_store_publish(struct input_store *store, GError **error);
