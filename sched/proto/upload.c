#include "proto/upload.h"

#include "proto/wire.h"

#define MESSAGE_BYTES 255
#define MD5_DIGITS 32
#define MAX_NUMBER 1e15

static bool ends_with(const char *text, size_t length, const char *end)
{
    return length >= strlen(end) && memcmp(text + length - strlen(end), end, strlen(end)) == 0;
}

bool upload_header_is_whole(const char *text, size_t length)
{
    return ends_with(text, length, "<data>\n") || ends_with(text, length, "<data>\r\n");
}

/* The text after a tag, up to the next, without outer white space; or NULL. */
static char *value_of(struct arena *arena, const char *header, const char *tag)
{
    const char *start = strstr(header, tag);
    const char *end = start ? strstr(start += strlen(tag), "</") : NULL;

    return end ? g_strstrip(arena_copy(arena, start, (size_t)(end - start))) : NULL;
}

static bool read_number(struct arena *arena, const char *header, const char *tag, int64_t *value_r,
                        GError **error)
{
    const char *text = value_of(arena, header, tag);
    double value;

    if (!text || !text_parse_real(text, &value) || value > MAX_NUMBER)
        return fail(error, ERROR_INPUT, "the upload's %s is not a number of bytes", tag);
    *value_r = (int64_t)value;
    return true;
}

bool upload_parse(struct arena *arena, const char *header, struct upload_request *request_r,
                  GError **error)
{
    const char *queried = value_of(arena, header, "<get_file_size>");

    *request_r = (struct upload_request){.size_query = queried != NULL, .name = queried};
    if (queried)
        return true;
    if (!strstr(header, "<file_upload>"))
        return fail(error, ERROR_INPUT, "this is neither an upload nor a size query");
    if (!upload_header_is_whole(header, strlen(header)))
        return fail(error, ERROR_INPUT, "the upload has no <data> line in its first %d bytes",
                    UPLOAD_MAX_HEADER_BYTES);

    const char *name = value_of(arena, header, "<name>");
    char *token = value_of(arena, header, "<xml_signature>");
    const char *md5 = value_of(arena, header, "<md5_cksum>");
    if (!md5 || strlen(md5) != MD5_DIGITS)
        return fail(error, ERROR_INPUT, "the upload has no <md5_cksum> of %d digits", MD5_DIGITS);
    /* The dot line after a token is lost by some clients. */
    if (token)
        token[strcspn(token, " \t\r\n.")] = '\0';
    request_r->name = name ? name : "";
    request_r->token = token ? token : "";
    request_r->md5 = md5;
    return read_number(arena, header, "<max_nbytes>", &request_r->max_bytes, error) &&
           read_number(arena, header, "<nbytes>", &request_r->bytes, error) &&
           read_number(arena, header, "<offset>", &request_r->offset, error);
}

void upload_write_answer(const struct upload_answer *answer, GString *xml)
{
    wire_open(xml, "data_server_reply");
    wire_int(xml, "status", answer->status);
    if (answer->message)
        wire_text(xml, "message", answer->message, MESSAGE_BYTES);
    if (answer->has_size)
        wire_int(xml, "file_size", answer->held_bytes);
    wire_close(xml, "data_server_reply");
}
