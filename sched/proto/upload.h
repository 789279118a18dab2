/* Reads the header of a request to the upload service, and writes the answer. The header looks
 * like XML but is not: nothing in it is escaped, and a file's bytes follow it with no closing tags.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/text.h"

#define UPLOAD_MAX_HEADER_BYTES 8192

struct upload_request {
    bool size_query; /* which has only a name */
    const char *name, *token, *md5;
    int64_t max_bytes, bytes, offset;
};

enum upload_status {
    UPLOAD_REFUSED = -1, /* the client deletes its copy */
    UPLOAD_OK = 0,
    UPLOAD_RETRY = 1,
};

struct upload_answer {
    enum upload_status status;
    const char *message; /* for the volunteer's event log; may be NULL */
    bool has_size;
    int64_t held_bytes;
};

/* Whether the file's bytes come after this text. */
bool upload_header_is_whole(const char *text, size_t length);

/* Strings go in arena. Nothing is checked but their form. */
bool upload_parse(struct arena *arena, const char *header, struct upload_request *request_r,
                  GError **error);

void upload_write_answer(const struct upload_answer *answer, GString *xml);
