/* notices.php: an account's notices, as the RSS feed that its clients poll. */
#include "base/layout.h"
#include "base/secret.h"
#include "db/notice.h"
#include "db/user.h"
#include "proto/wire.h"
#include "web/call.h"

#define FIELD_BYTES 255 /* a client drops a longer title, link or guid */

static void write_item(struct web *web, const struct notice *notice)
{
    GString *xml = web->body;
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(notice->time);
    /* Services keep the C locale, so the names are English. */
    g_autofree char *date = g_date_time_format(time, "%a, %d %b %Y %H:%M:%S GMT");
    /* A client compares these across projects, and a restored project may use an id again. */
    const char *guid = arena_printf(web->arena, "%s#notice-%ld-%ld", web->settings->project.url,
                                    notice->id, notice->time);

    wire_open(xml, "item");
    wire_text(xml, "title", notice->title, FIELD_BYTES);
    if (*notice->link)
        wire_text(xml, "link", notice->link, FIELD_BYTES);
    wire_text(xml, "guid", guid, SIZE_MAX);
    wire_text(xml, "description", call_html(web->arena, notice->body), SIZE_MAX);
    wire_text(xml, "pubDate", date, SIZE_MAX);
    wire_close(xml, "item");
}

static bool opens_feed(const char *token, const struct account *account)
{
    return account->id && !account->banned && *token && secret_equal(token, account->feed_token);
}

static bool write_feed(struct web *web, GError **error)
{
    const struct settings *settings = web->settings;
    struct user user;
    Notices notices;

    if (!db_user_read(web->db, web->arena, "", web_param_int(web, "userid"), &user, error))
        return false;
    if (!opens_feed(web_param(web, "auth"), &user.account))
        return call_refuse(error, CALL_BAD_TOKEN, "this address opens no account's notices");
    if (!db_notices_feed(web->db, web->arena, user.account.id, web->now, &notices, error))
        return false;
    wire_open(web->body, "channel");
    wire_text(web->body, "title", settings->project.name, FIELD_BYTES);
    wire_text(web->body, "link", settings->project.url, SIZE_MAX);
    wire_text(web->body, "description", "Notices", SIZE_MAX);
    LIST_EACH (notice, notices)
        write_item(web, notice);
    wire_close(web->body, "channel");
    return true;
}

CALL(write_feed, URL_NOTICES, "rss version=\"2.0\"");
