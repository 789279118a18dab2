/* Keeps uploaded files under the working directory. Safe from many threads, and from several
 * machines that share the folder.
 *
 * A file grows as NAME.part, which one writer at a time holds a lock on. A client that is told that
 * we hold as many bytes as its file has deletes that file, so NAME.part never gets the last byte:
 * once the checksum is right it is renamed, completed, synced, and linked to NAME. A file called
 * NAME is never changed. Names must be those of outputs. */
#pragma once

#include "proto/upload.h"

/* Fills the buffer with the file's next bytes. Returns fewer only if no more will come. */
struct upload_source {
    size_t (*read)(void *context, char *buffer, size_t bytes);
    void *context;
};

/* Makes the upload folder if need be. */
bool store_prepare(GError **error);

/* The offset from which an upload can go on; or the whole size, if the file is durable. */
bool store_held_bytes(struct arena *arena, const char *name, int64_t *bytes_r, GError **error);

/* Removes what an unfinished upload has left, unless it is in progress. */
void store_forget_part(struct arena *arena, const char *name);

/* Makes what upstream had received of a file, if anything, the start of an unfinished upload. */
bool store_reopen_moved(struct arena *arena, const char *name, GError **error);

/* Returns true once the file is whole and durable, which it may have been already. After any
 * failure the client can try again. ERROR_SYSTEM means that the fault is on this side. */
bool store_receive(struct arena *arena, const struct upload_request *request,
                   struct upload_source source, GError **error);
