/* Moves an element's children into a struct, and back, by a table with a row for each tag. */
#pragma once

#include "proto/xml_file.h"

enum field_type {
    FIELD_FLAG,    /* bool */
    FIELD_INT,     /* int, not negative */
    FIELD_REAL,    /* double, not negative */
    FIELD_SIGNED,  /* double */
    FIELD_TEXT,    /* const char * */
    FIELD_PATTERN, /* struct pattern */
    FIELD_TEXTS,   /* LIST(const char *); the tag may repeat */
    FIELD_REALS,   /* LIST(double); the tag may repeat */
    FIELD_SKIPPED, /* the caller reads it, or it has no effect */
};

/* A table ends with {0}, and then any other tag is an error; or with OTHERS_SKIPPED, and then
 * only what looks like a misspelling is. */
struct field {
    const char *tag;
    enum field_type type;
    size_t offset;
    double max; /* of a number; 0 for no limit */
};

#define SKIPPED(name)                                                                              \
    {                                                                                              \
        .tag = (name), .type = FIELD_SKIPPED                                                       \
    }
#define OTHERS_SKIPPED SKIPPED(NULL)

/* Leaves alone the members for which there is no tag. */
bool fields_read(struct arena *arena, const struct element *element, const struct field *fields,
                 void *target, GError **error);

/* Appends an element for each flag, number and text that is not zero or empty. */
void fields_write(GString *xml, const struct field *fields, const void *source);

/* An empty element is true. */
bool element_flag(const struct element *element, bool *flag_r, GError **error);
