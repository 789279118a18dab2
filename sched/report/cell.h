/* Reports are JSON objects, which commands and pages lay out by the same lists of columns. */
#pragma once

#include <jansson.h>

enum cell {
    CELL_PLAIN, /* a string, a number, or yes and no; null shows as "-" */
    CELL_BYTES,
    CELL_SECONDS,
    CELL_PERCENT, /* of a fraction */
    CELL_TIME,    /* Unix seconds, shown in UTC */
};

/* Lists of columns end with {0}. */
struct column {
    const char *key, *heading;
    enum cell cell;
};

/* Without control characters. The caller frees the result. */
char *cell_text(const json_t *object, const struct column *column);

/* A JSON string from bytes that need not be UTF-8. */
json_t *cell_from_text(const char *text);

/* NULL and 0 if the object has no such member. */
static inline const char *cell_string(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static inline double cell_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static inline json_int_t cell_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}
