/* What the XML calls of clients and account managers share. They answer a failure with status 200
 * too, since a client reads no other reply. */
#pragma once

#include "web/web.h"

/* The protocol's error numbers. */
enum call_error {
    CALL_OTHER = -1,
    CALL_BAD_XML = -112,
    CALL_NOT_FOUND = -136,
    CALL_ADDRESS_TAKEN = -137,
    CALL_NO_DATABASE = -138,
    CALL_BAD_TOKEN = -155,
    CALL_PROJECT_DOWN = -183,
    CALL_BAD_NAME = -188,
    CALL_BAD_ADDRESS = -205,
    CALL_WRONG_PASSWORD = -206,
    CALL_SIGNUP_CLOSED = -208,
    CALL_NEEDS_CONSENT = -242,
};

#define CALL_TEXT_BYTES 1000

/* An error with its number. Its message is for the volunteer. */
#define CALL_ERROR (g_quark_from_static_string("tender-call"))
#define call_refuse(error, number, ...) (g_set_error(error, CALL_ERROR, number, __VA_ARGS__), false)

/* Has `write` fill the XML element `root`, which may have attributes. A CALL_ERROR or ACCOUNT_ERROR
 * is answered instead. */
bool call_run(struct web *web, const char *root, web_handler *write, GError **error);
void call_failed(struct web *web, const GError *error);

/* Declares a call: CALL(look_up, "lookup_account.php", "account_out", more members of its route);
 */
#define CALL(write, call_path, root, ...)                                                          \
    static bool write##_call(struct web *web, GError **error)                                      \
    {                                                                                              \
        return call_run(web, root, write, error);                                                  \
    }                                                                                              \
    ROUTE(write, .path = (call_path), .call = write##_call, .failed = call_failed, __VA_ARGS__)

/* Plain text as the HTML that managers show, with its line breaks. */
const char *call_html(struct arena *arena, const char *text);
