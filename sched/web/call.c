#include "web/call.h"

#include "account/refusal.h"
#include "proto/wire.h"

static void begin(struct web *web)
{
    web->status = HTTP_OK;
    web_answer(web, TYPE_XML);
    g_string_assign(web->body, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
}

static void write_error(struct web *web, int number, const char *message)
{
    begin(web);
    wire_open(web->body, "error");
    wire_int(web->body, "error_num", number);
    wire_text(web->body, "error_msg", message, CALL_TEXT_BYTES);
    wire_close(web->body, "error");
}

static enum call_error number_of(enum account_refusal refusal)
{
    switch (refusal) {
    case ACCOUNT_BAD_ADDRESS:
        return CALL_BAD_ADDRESS;
    case ACCOUNT_BAD_NAME:
        return CALL_BAD_NAME;
    case ACCOUNT_ADDRESS_TAKEN:
        return CALL_ADDRESS_TAKEN;
    case ACCOUNT_UNKNOWN:
        return CALL_NOT_FOUND;
    case ACCOUNT_WRONG_PASSWORD:
        return CALL_WRONG_PASSWORD;
    case ACCOUNT_SIGNUP_CLOSED:
        return CALL_SIGNUP_CLOSED;
    default:
        return CALL_OTHER;
    }
}

bool call_run(struct web *web, const char *root, web_handler *write, GError **error)
{
    g_autoptr(GError) failure = NULL;

    begin(web);
    g_string_append_printf(web->body, "<%s>\n", root);
    if (write(web, &failure)) {
        g_string_append_printf(web->body, "</%.*s>\n", (int)strcspn(root, " "), root);
    } else if (failure->domain == CALL_ERROR) {
        write_error(web, failure->code, failure->message);
    } else if (failure->domain == ACCOUNT_ERROR) {
        write_error(web, number_of((enum account_refusal)failure->code), failure->message);
    } else {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    return true;
}

void call_failed(struct web *web, const GError *error)
{
    if (web->status == HTTP_UNAVAILABLE)
        write_error(web, CALL_NO_DATABASE,
                    "the project's database is not answering just now; try again in a minute");
    else if (web->status == HTTP_FAULT)
        write_error(web, CALL_OTHER, "something went wrong on the server; its log has the details");
    else
        write_error(web, CALL_OTHER, error->message);
}

const char *call_html(struct arena *arena, const char *text)
{
    GString *html = g_string_new("");

    wire_append_text(html, text, SIZE_MAX);
    g_string_replace(html, "\n", "<br>\n", 0);
    return arena_own(arena, g_string_free(html, false), g_free);
}
