/* The elements of a scheduler request that are read, and where each one is kept. */
#pragma once

#include "model/request.h"

#define REQUEST_ROOT "scheduler_request"

enum field_kind {
    FIELD_TEXT,     /* const char * */
    FIELD_REAL,     /* double */
    FIELD_COUNT,    /* int */
    FIELD_SIGNED,   /* int that may be negative */
    FIELD_INDEX,    /* int that is -1 if absent */
    FIELD_WIDE,     /* int64_t */
    FIELD_FLAG,     /* bool */
    FIELD_SPAN,     /* struct span; the text is the number that request_clean gave it */
    FIELD_PRESENCE, /* bool: whether the parent came at all. Has no tag, and is the first child */
    FIELD_GROUP,    /* has children */
    FIELD_ITEM,     /* has children, and repeats: a LIST */
    FIELD_GPU,      /* the same, in a list of GPUs that several tags share */
};

struct field {
    const char *tag; /* NULL ends a table */
    size_t tag_length;
    enum field_kind kind;
    size_t offset;                /* in the parent's struct */
    bool transient;               /* about this one request, and so not in a profile */
    const struct field *children; /* their offsets count from the group, or from the item */
    size_t item_bytes, max_items;
    enum gpu_vendor vendor;
};

typedef LIST(char) AnyList;

/* A request together with the values that the wire spells differently from the model. */
struct request_draft {
    struct request request;
    int major, minor, release;
    const char *platform;
    LIST(const char *) alt_platforms;
};

/* The root element, whose struct is a request_draft. */
extern const struct field request_root;

static inline bool field_is_list(const struct field *field)
{
    return field->kind == FIELD_ITEM || field->kind == FIELD_GPU;
}

/* The child with this tag, or NULL. */
const struct field *field_child(const struct field *parent, struct span tag);

/* Quick, and false for most tags that are read nowhere; never false for one that is read. */
bool field_may_exist(struct span tag);

/* Whether some element with this tag, at any depth below parent, has children that are read. */
bool field_has_group(const struct field *parent, struct span tag);
