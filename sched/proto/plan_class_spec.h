/* Reads plan_class_spec.xml. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/text.h"

struct plan_class;
struct plan_classes;

/* The set lives in arena. Empty text defines no classes. An error names the line and the cause. */
struct plan_classes *plan_classes_parse(struct arena *arena, struct span text, GError **error);

/* The class that the file gives this name, else the built-in one (made in arena), else NULL.
 * "" is the plain class of one CPU. */
const struct plan_class *plan_classes_find(const struct plan_classes *classes, struct arena *arena,
                                           const char *name);

/* The name of a class in the file that this one may be a misspelling of, or NULL. */
const char *plan_classes_suggest(const struct plan_classes *classes, const char *name);
