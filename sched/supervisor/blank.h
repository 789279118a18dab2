/* Files with blanks to fill, each marked as @NAME@, and saving the result in run/. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Lists of fillings end with {0}. A mark that none names stays as it is. */
struct filling {
    const char *mark, *text;
};

/* Each returns the text in arena, or NULL. The second reads the installed deploy/NAME. */
const char *blank_fill(struct arena *arena, const char *path, const struct filling *fillings,
                       GError **error);
const char *blank_fill_installed(struct arena *arena, const char *name,
                                 const struct filling *fillings, GError **error);

/* Replaces dir/name in one step. The service user's group may read it, if there is one. */
bool blank_save(const char *dir, const char *name, const char *text, GError **error);
