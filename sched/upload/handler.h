/* Answers one request to the upload service. */
#pragma once

#include "base/fastcgi.h"

/* A fastcgi_handler, whose context is the project's upload secret. */
void upload_handle(FCGX_Request *request, void *secret);

/* For a stopping service: gives the senders a moment to finish, and then ends any wait for them. */
void upload_cut_off(void);
