/* A threaded FastCGI server on a Unix socket that only this user can reach. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <fcgiapp.h>

typedef void fastcgi_handler(FCGX_Request *request, void *context);

/* Returns a listening socket, or -1. */
int fastcgi_listen(const char *path, GError **error);

/* Calls handle for each request, from `threads` threads, until the service is told to stop.
 * Returns once no handler runs, and none will be called again.
 *
 * If standard input is a socket from fastcgi_listen, it is used in place of socket_path. Whoever
 * keeps that open between two processes has requests wait for the second, and none is dropped. */
bool fastcgi_serve(const char *socket_path, int threads, fastcgi_handler *handle, void *context,
                   GError **error);

/* Has fastcgi_serve call this once it takes no more requests, before it waits for the handlers. */
void fastcgi_on_stop(void (*hook)(void));

/* The body's stated length, or -1. */
int64_t fastcgi_content_length(FCGX_Request *request);

/* Answers 200 with an XML body. */
void fastcgi_answer(FCGX_Request *request, struct span xml);
