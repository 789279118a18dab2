/* Takes each FastCGI request through its route's checks to its handler, and sends the answer. */
#pragma once

#include "base/fastcgi.h"
#include "model/settings.h"

typedef struct server Server;

struct server *server_new(const struct settings *settings);
void server_free(struct server *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Server, server_free)

void server_handle(FCGX_Request *request, void *context); /* context is the server */

/* More than web.threads: some wait to check a password, and the rest never wait long for the
 * database, and so can answer `health`. */
int server_threads(const struct settings *settings);
