/* Answers one request to the upload service. */
#pragma once

#include "base/fastcgi.h"

/* A fastcgi_handler, whose context is the project's upload secret. */
void upload_handle(FCGX_Request *request, void *secret);
