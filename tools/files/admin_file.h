/* Reading the small files that an admin names: templates, keys, signatures, version.xml. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/text.h"

/* The contents go in arena, with a NUL after them. An empty file is an error. */
bool admin_file_read(struct arena *arena, const char *path, struct span *text_r, GError **error);

/* Puts "PATH: " before the error, and returns false. */
bool admin_file_blame(const char *path, GError **error);
