/* Reads the XML that admins write into a small tree. There may be several top-level elements, but
 * no DTD, and so no entities of the file's own and nothing fetched. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/text.h"

#define XML_FILE_MAX_BYTES (4 << 20)

struct element {
    const char *tag;      /* in lower case */
    const char *spelling; /* the tag as it was written */
    const char *text;     /* what it holds outside its children, without outer white space */
    const char *name;     /* its attribute of that name, or NULL */
    int line;
    LIST(struct element) children;
};

/* Returns an element that holds the top-level ones or, if there is just one and its tag is outer,
 * that one. It lives in arena. An error begins "line N: ". */
const struct element *xml_file_parse(struct arena *arena, struct span text, const char *outer,
                                     GError **error);

static inline bool element_is(const struct element *element, const char *tag)
{
    return g_str_equal(element->tag, tag);
}

/* The first child with this tag, or NULL. */
const struct element *element_child(const struct element *element, const char *tag);

/* Sets error to "line N: ..." and returns false. */
bool element_fail(const struct element *element, GError **error, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
