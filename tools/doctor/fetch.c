#include "tools/doctor/fetch.h"

#include "base/release.h"

#define MOST_TEXT_BYTES (4 << 20)
#define MOST_REDIRECTS 50L
#define PATIENCE_SECONDS 20L /* clients have more, but an admin is waiting */
#define LEAST_BYTES_PER_SECOND 10L

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)

static bool keep_text(void *text, struct span bytes)
{
    return g_string_append_len(text, bytes.bytes, (gssize)bytes.length)->len <= MOST_TEXT_BYTES;
}

static size_t receive(char *bytes, size_t one G_GNUC_UNUSED, size_t length, void *data)
{
    const struct fetch *request = data;

    return request->take(request->context, (struct span){bytes, length}) ? length : 0;
}

static size_t send_nothing(char *buffer G_GNUC_UNUSED, size_t one G_GNUC_UNUSED,
                           size_t room G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    return CURL_READFUNC_ABORT;
}

static void set_options(CURL *curl, const struct fetch *request)
{
    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "BOINC client (tender doctor " TENDER_VERSION ")");
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, MOST_REDIRECTS);
    curl_easy_setopt(curl, CURLOPT_POSTREDIR, (long)CURL_REDIR_POST_301);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, PATIENCE_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, PATIENCE_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, LEAST_BYTES_PER_SECOND);
    curl_easy_setopt(curl, CURLOPT_CERTINFO, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, request);
    if (!g_str_has_suffix(request->url, ".gz") && !g_str_has_suffix(request->url, ".tgz"))
        curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
    if (request->ca_file)
        curl_easy_setopt(curl, CURLOPT_CAINFO, request->ca_file);
    if (request->body.length) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.length);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body.bytes);
    } else if (request->announced_bytes) {
        curl_easy_setopt(curl, CURLOPT_POST, 1L);
        curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->announced_bytes);
        curl_easy_setopt(curl, CURLOPT_READFUNCTION, send_nothing);
    }
}

static int64_t unix_time(const char *date)
{
    time_t time = curl_getdate(date, NULL);

    return MAX(time, 0);
}

static int64_t certified_until(CURL *curl)
{
    static const char field[] = "Expire date:";
    struct curl_certinfo *chain = NULL;

    if (curl_easy_getinfo(curl, CURLINFO_CERTINFO, &chain) != CURLE_OK || !chain->num_of_certs)
        return 0;
    for (const struct curl_slist *line = chain->certinfo[0]; line; line = line->next) {
        if (g_str_has_prefix(line->data, field))
            return unix_time(line->data + strlen(field));
    }
    return 0;
}

struct fetched fetch(struct arena *arena, struct fetch request)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char cause[CURL_ERROR_SIZE] = "";
    g_autoptr(CURL) curl = curl_easy_init();
    char *url = NULL, *method = NULL;
    struct curl_header *date;

    if (!request.take) {
        request.take = keep_text;
        request.context = text;
    }
    set_options(curl, &request);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause);
    struct fetched reply = {.code = curl_easy_perform(curl)};

    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply.status);
    curl_easy_getinfo(curl, CURLINFO_EFFECTIVE_URL, &url);
    curl_easy_getinfo(curl, CURLINFO_EFFECTIVE_METHOD, &method);
    reply.text = arena_text(arena, text->str);
    reply.final_url = arena_text(arena, url ? url : request.url);
    reply.post_dropped = request.body.length && g_strcmp0(method, "GET") == 0;
    reply.certified_until = certified_until(curl);
    if (curl_easy_header(curl, "Date", 0, CURLH_HEADER, -1, &date) == CURLHE_OK)
        reply.date = unix_time(date->value);
    if (reply.status >= 400 || (reply.code == CURLE_OK && reply.status / 100 != 2))
        reply.trouble = arena_printf(arena, "HTTP status %ld", reply.status);
    else if (reply.code != CURLE_OK)
        reply.trouble = arena_text(arena, *cause ? cause : curl_easy_strerror(reply.code));
    return reply;
}
