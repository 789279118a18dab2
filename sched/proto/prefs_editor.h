/* Changes an account's project preferences in place, so that other venues, and whatever an app or
 * an earlier server keeps there, stay as they are. */
#pragma once

#include "proto/project_prefs.h"

#define PREFS_MAX_BYTES 8000
#define PREFS_MAX_RESOURCE_SHARE 1e7

struct prefs_editor;

/* Starts on the default set. The editor lasts as long as arena. Returns NULL on failure. */
struct prefs_editor *prefs_editor_new(struct arena *arena, const char *xml, GError **error);

/* Moves to a venue's set, which starts as a copy of the default one if it is new. "" is the
 * default. */
void prefs_choose_venue(struct prefs_editor *editor, const char *venue);
void prefs_remove_venue(struct prefs_editor *editor, const char *venue); /* and moves to "" */

/* prefs_set replaces every element with this tag; an empty value only removes them. What the client
 * reads goes at the top of the set, and the rest in <project_specific>. */
void prefs_set(struct prefs_editor *editor, const char *tag, const char *value);
void prefs_add(struct prefs_editor *editor, const char *tag, const char *value);

/* Turns off the resources that `wanted` has turned off, and no others. */
void prefs_set_resources(struct prefs_editor *editor, const struct project_prefs *wanted);

/* Returns false, and changes nothing, unless text is a number from 0 to the limit. */
bool prefs_set_resource_share(struct prefs_editor *editor, const char *text);

/* The new XML, or NULL if it is over the limit. */
const char *prefs_editor_text(struct prefs_editor *editor, GError **error);
