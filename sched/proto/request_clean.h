/* Makes XML of a scheduler request. Clients print theirs with format strings, escape only a few
 * fields, and state no encoding; one that was refused would be sent again unchanged for ever. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/text.h"

typedef LIST(struct span) Spans;

/* Writes a document of plain tags and text into xml, which must be empty.
 * - Each stderr and trickle is added to spans, and replaced by its position there.
 * - Each byte above 127 becomes the character of that number, as clients' own "&#NNN;" do. So a
 *   value's characters are its bytes, whichever way they came.
 * - It has no attributes, declarations, comments, or entities other than XML's own.
 * - Some of the elements that are not read are left out. */
bool request_clean(struct arena *arena, struct span body, GString *xml, Spans *spans,
                   GError **error);
