/* The checks of `tender doctor` that need only the URL, in the order in which a client attaches. */
#include "base/clock.h"
#include "base/layout.h"
#include "proto/address.h"
#include "proto/master_page.h"
#include "tools/doctor/doctor.h"

#define RENEWAL_SECONDS (14 * DAY)
#define MOST_CLOCK_ERROR_SECONDS 60
#define MOST_SCHEDULERS 8
/* A body that is really sent, which is over nginx's default limit, and one that is only announced,
 * which is what 1,000 results with full stderr come to. */
#define SENT_BYTES (2 << 20)
#define ANNOUNCED_BYTES (128 * MEGABYTE)
#define FIX_ROUTE "Have the web server in front pass this path on, as `tender site` does."

/* Of no account, so that it reaches the database and changes nothing. */
static const char scheduler_request[] =
    "<scheduler_request>\n<authenticator>doctor</authenticator>\n<hostid>0</hostid>\n"
    "<platform_name>x86_64-pc-linux-gnu</platform_name>\n"
    "<core_client_major_version>7</core_client_major_version>\n"
    "<core_client_minor_version>20</core_client_minor_version>\n</scheduler_request>\n";
static const char size_query[] =
    "<data_server_request>\n<core_client_major_version>7</core_client_major_version>\n"
    "<get_file_size>doctor</get_file_size>\n</data_server_request>\n";

static struct fetched ask(const struct exam *exam, const char *url, const char *body)
{
    return fetch(exam->cli->arena,
                 (struct fetch){.url = url, .ca_file = exam->ca_file, .body = span_of(body)});
}

/* The text of the first such element, or "". */
static const char *element(const struct exam *exam, const char *xml, const char *tag)
{
    const char *start = strstr(xml, arena_printf(exam->cli->arena, "<%s", tag));

    if (!start || !(start = strchr(start, '>')))
        return "";
    return g_strstrip(arena_copy(exam->cli->arena, start + 1, strcspn(start + 1, "<")));
}

/* Returns whether the server answered at all. */
static bool check_connection(struct exam *exam, const char *url, const struct fetched *reply)
{
    if (reply->status >= 400 || !reply->trouble)
        return true;
    if (reply->code == CURLE_COULDNT_RESOLVE_HOST)
        doctor_fail(exam, "name", "Give the name an A record in DNS, or correct the URL.", "%s",
                    reply->trouble);
    else if (reply->code == CURLE_PEER_FAILED_VERIFICATION ||
             reply->code == CURLE_SSL_CONNECT_ERROR)
        doctor_fail(exam, "tls",
                    "Serve a current certificate for this name, with its whole chain "
                    "(web.tls_certificate), and run `tender reload`.",
                    "%s: %s", reply->final_url, reply->trouble);
    else if (reply->code == CURLE_TOO_MANY_REDIRECTS)
        doctor_fail(exam, "redirect", "Remove the redirect that leads back to itself.", "%s: %s",
                    url, reply->trouble);
    else
        doctor_fail(exam, "connection",
                    "Run `tender up`. Check that the name leads to this server, and that no "
                    "firewall closes the port.",
                    "%s: %s", reply->final_url, reply->trouble);
    return false;
}

static void check_tls(struct exam *exam, const struct fetched *page)
{
    double left = (double)(page->certified_until - clock_now());

    if (!address_is_https(exam->url) && !g_str_has_prefix(exam->url, "http://127."))
        doctor_warn(exam, "tls", "Give the project an https URL; see deployment.md in the manual.",
                    "account keys travel in clear text");
    else if (page->certified_until && left < RENEWAL_SECONDS)
        doctor_warn(exam, "tls", "Renew it, and run `tender reload`.",
                    "the certificate expires in %s", text_seconds(left).text);
    else if (page->certified_until)
        doctor_pass(exam, "tls", "the certificate is good for %s", text_seconds(left).text);
}

static void check_clock(struct exam *exam, const struct fetched *page)
{
    double apart = (double)ABS(page->date - clock_now());

    if (page->date && apart > MOST_CLOCK_ERROR_SECONDS)
        doctor_warn(exam, "clock", "Deadlines follow it: run `timedatectl set-ntp true` on both.",
                    "the web server's clock is %s from this machine's", text_seconds(apart).text);
}

static void check_config(struct exam *exam)
{
    const char *url = arena_printf(exam->cli->arena, "%sget_project_config.php", exam->url);
    struct fetched reply = ask(exam, url, "");
    const char *own_url = element(exam, reply.text, "master_url");

    if (reply.trouble || !strstr(reply.text, "<project_config>"))
        doctor_fail(exam, "config", FIX_ROUTE " It must not go to PHP.",
                    "%s gives %s, so BOINC Manager cannot attach", url,
                    reply.trouble ? reply.trouble : "no <project_config>");
    else if (*own_url && g_ascii_strcasecmp(own_url, exam->url) != 0)
        doctor_warn(exam, "config", "Publish only that URL, or correct project.url.",
                    "the project calls itself %s", own_url);
    else
        doctor_pass(exam, "config", "the project is \"%s\"", element(exam, reply.text, "name"));
}

/* Returns the reply's text if it has this element, and otherwise NULL. */
static const char *post(struct exam *exam, const char *check, const char *url, const char *body,
                        const char *tag)
{
    struct fetched reply = ask(exam, url, body);

    if (reply.post_dropped)
        doctor_fail(exam, "redirect", "Serve the URL without a redirect, or use status 308.",
                    "%s leads to %s by a 302 or 303, which drops the request's body", url,
                    reply.final_url);
    else if (check_connection(exam, url, &reply) && (reply.trouble || !strstr(reply.text, tag)))
        doctor_fail(exam, check, FIX_ROUTE, "%s gives %s%s", url,
                    reply.trouble ? reply.trouble : "no ", reply.trouble ? "" : tag);
    else if (!reply.trouble)
        return reply.text;
    return NULL;
}

static void check_size(struct exam *exam, const char *url, const char *body, double wanted_bytes)
{
    static const char fix[] = "Lift the proxy's limit; in nginx: client_max_body_size 0.";
    struct arena *arena = exam->cli->arena;
    struct fetched sent = ask(exam, url, arena_printf(arena, "%-*s", SENT_BYTES, body));
    struct fetch announcement = {url, exam->ca_file, .announced_bytes = (int64_t)wanted_bytes};

    if (sent.trouble)
        doctor_fail(exam, "size", fix, "%s does not take %s: %s", url, text_bytes(SENT_BYTES).text,
                    sent.trouble);
    else if (fetch(arena, announcement).status == 413)
        doctor_warn(exam, "size", fix, "%s does not take %s, which a host may send", url,
                    text_bytes(wanted_bytes).text);
    else
        doctor_pass(exam, "size", "%s takes large bodies", url);
}

static void check_scheduler(struct exam *exam, const char *url)
{
    const char *reply = post(exam, "scheduler", url, scheduler_request, "<scheduler_reply>");
    double limit = exam->settings ? exam->settings->scheduler.max_request_bytes : ANNOUNCED_BYTES;

    if (reply && strstr(reply, "<project_is_down")) {
        doctor_fail(exam, "scheduler", "Run `tender up`, and read log/scheduler.log.",
                    "%s says: %s", url, element(exam, reply, "message"));
    } else if (reply) {
        doctor_pass(exam, "scheduler", "%s answers", url);
        check_size(exam, url, scheduler_request, MIN(limit, ANNOUNCED_BYTES));
    }
}

/* Without the settings, the upload handler is looked for beside the scheduler. */
static void check_upload(struct exam *exam, const char *scheduler)
{
    struct arena *arena = exam->cli->arena;
    g_autofree char *folder = g_path_get_dirname(scheduler);
    const char *url = exam->settings ? address_url(arena, exam->settings, PLACE_UPLOAD)
                                     : arena_printf(arena, "%s/" URL_UPLOAD, folder);
    const char *reply = post(exam, "upload", url, size_query, "<data_server_reply>");

    if (reply && g_str_equal(element(exam, reply, "status"), "1")) {
        doctor_fail(exam, "upload", "Run `tender up`, and read log/upload.log.", "%s says: %s", url,
                    element(exam, reply, "message"));
    } else if (reply) {
        doctor_pass(exam, "upload", "%s answers", url);
        check_size(exam, url, size_query,
                   exam->settings ? exam->settings->upload.max_bytes : ANNOUNCED_BYTES);
    }
}

/* The caller frees the result. */
static GStrv check_master_page(struct exam *exam, const struct fetched *page)
{
    GStrv schedulers = master_page_schedulers(page->trouble ? "" : page->text);
    const char *own =
        exam->settings ? address_url(exam->cli->arena, exam->settings, PLACE_SCHEDULER) : NULL;

    if (page->trouble)
        doctor_fail(exam, "master page", FIX_ROUTE, "%s gives %s", exam->url, page->trouble);
    else if (!schedulers[0])
        doctor_fail(exam, "master page",
                    "Give <!-- <scheduler>@SCHEDULER@</scheduler> --> a line of its own in "
                    "html/index.html, and let no proxy minify the page.",
                    "clients find no scheduler in %s; they read 255 bytes of a line at a time",
                    page->final_url);
    else if (own && !g_strv_contains((const char *const *)schedulers, own))
        doctor_fail(exam, "master page", "Check that the name leads here, and clear any cache.",
                    "it names the scheduler %s, and this project's is %s", schedulers[0], own);
    else
        doctor_pass(exam, "master page", "%s leads to a scheduler", exam->url);
    return schedulers;
}

bool doctor_check_server(struct exam *exam)
{
    struct fetched page = ask(exam, exam->url, "");

    if (!check_connection(exam, exam->url, &page))
        return false;
    check_tls(exam, &page);
    check_clock(exam, &page);
    g_auto(GStrv) schedulers = check_master_page(exam, &page);

    check_config(exam);
    for (int i = 0; schedulers[i] && i < MOST_SCHEDULERS; i++)
        check_scheduler(exam, schedulers[i]);
    if (schedulers[0])
        check_upload(exam, schedulers[0]);
    return true;
}
