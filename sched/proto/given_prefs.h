/* Preferences as an account manager gives them, with or without their outer tags.
 *
 * Clients paste them into their own files, and find their own tags there by text. So they are
 * checked and written afresh: balanced, one element to a line, and with none of those tags. */
#pragma once

#include "base/error.h"
#include "model/account.h"

/* Sets prefs_xml. A set without a <project_specific> keeps the one it had, since a manager knows
 * nothing of a project's own choices. */
bool given_prefs_project(struct arena *arena, const char *given, struct account *account,
                         GError **error);

/* Sets global_prefs_xml and global_prefs_time. A time in the future would outrank the volunteer's
 * later changes at every project, so it becomes now, as a missing one does. */
bool given_prefs_global(struct arena *arena, const char *given, int64_t now,
                        struct account *account, GError **error);
