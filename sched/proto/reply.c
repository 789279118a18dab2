#include "proto/reply.h"

#include "base/layout.h"
#include "proto/reply_work.h"
#include "proto/wire.h"

/* The generation of the protocol, as major * 100 + minor. */
#define SCHEDULER_VERSION 802
#define MESSAGE_BYTES 1023

static void write_message(GString *xml, const struct message *message)
{
    g_string_append(xml, message->notice ? "<message priority=\"notice\">"
                                         : "<message priority=\"low\">");
    wire_append_text(xml, message->text, MESSAGE_BYTES);
    wire_close(xml, "message");
}

static void write_account(GString *xml, const struct account *account)
{
    wire_int(xml, "userid", account->id);
    wire_text(xml, "user_name", account->name, REPLY_STRING_BYTES);
    wire_real(xml, "user_total_credit", account->credit.total);
    wire_real(xml, "user_expavg_credit", account->credit.average);
    wire_int(xml, "user_create_time", account->create_time);
    wire_text(xml, "email_hash", account->email_hash, REPLY_STRING_BYTES);
    wire_text(xml, "cross_project_id", account->cross_project_id, REPLY_STRING_BYTES);
    if (*account->prefs_xml)
        wire_block(xml, "project_preferences", account->prefs_xml);
    if (account->global_prefs_xml) {
        g_autofree char *dated = g_strdup_printf(
            "<mod_time>%ld</mod_time>\n%s", account->global_prefs_time, account->global_prefs_xml);

        wire_block(xml, "global_preferences", dated);
    }
}

/* Starts a <url> under the project's. What follows must need no escaping. */
static void start_url(GString *xml, const struct catalog *catalog, const char *path)
{
    wire_start(xml, "url");
    g_string_append(xml, catalog->settings.project.url);
    g_string_append(xml, path);
}

/* The Manager's buttons, and the feed of its Notices tab. */
static void write_links(GString *xml, const struct reply *reply, const struct catalog *catalog)
{
    g_string_append(xml, "<gui_urls>\n<gui_url>\n<name>Your account</name>\n");
    start_url(xml, catalog, URL_ACCOUNT "</url>\n</gui_url>\n");
    g_string_append(xml, "<gui_url>\n<name>This computer</name>\n");
    start_url(xml, catalog, URL_HOSTS);
    text_append_int(xml, reply->host_id);
    g_string_append(xml, "</url>\n</gui_url>\n</gui_urls>\n");
    if (!*reply->account->feed_token)
        return;
    g_string_append(xml, "<rss_feeds>\n<rss_feed>\n");
    start_url(xml, catalog, URL_NOTICES "?userid=");
    text_append_int(xml, reply->account->id);
    g_string_append(xml, "&amp;auth=");
    g_string_append(xml, reply->account->feed_token);
    wire_close(xml, "url");
    wire_int(xml, "poll_interval", DAY);
    g_string_append(xml, "</rss_feed>\n</rss_feeds>\n");
}

static void write_host(GString *xml, const struct reply *reply)
{
    if (reply->host_id_is_new)
        wire_int(xml, "hostid", reply->host_id);
    wire_text(xml, "host_venue", reply->venue, REPLY_STRING_BYTES);
    wire_real(xml, "host_total_credit", reply->host_credit.total);
    wire_real(xml, "host_expavg_credit", reply->host_credit.average);
    wire_int(xml, "host_create_time", reply->host_create_time);
    LIST_EACH (resource, reply->resources_without_apps)
        wire_text(xml, "no_rsc_apps", *resource, REPLY_STRING_BYTES);
}

/* A name is never cut: the client would take it for another task's. */
static void write_task_order(GString *xml, const char *tag, const char *task_name)
{
    wire_open(xml, tag);
    wire_text(xml, "name", task_name, SIZE_MAX);
    wire_close(xml, tag);
}

/* The client copies lines up to the first closing tag, so the body must not hold one. */
static void write_trickle(GString *xml, const struct trickle *trickle)
{
    g_autoptr(GString) lines = g_string_new(NULL);

    wire_text(lines, "result_name", trickle->task_name, REPLY_STRING_BYTES);
    wire_int(lines, "time", trickle->time);
    g_string_append_len(lines, trickle->body.bytes, (gssize)trickle->body.length);
    g_string_replace(lines, "</trickle_down>", "&lt;/trickle_down>", 0);
    wire_block(xml, "trickle_down", lines->str);
}

static void write_orders(GString *xml, const struct reply *reply)
{
    LIST_EACH (name, reply->acks)
        write_task_order(xml, "result_ack", *name);
    LIST_EACH (name, reply->aborts)
        write_task_order(xml, "result_abort", *name);
    LIST_EACH (name, reply->aborts_if_unstarted)
        write_task_order(xml, "result_abort_if_not_started", *name);
    LIST_EACH (name, reply->files_to_delete)
        wire_text(xml, "delete_file_info", *name, REPLY_STRING_BYTES);
    wire_flag(xml, "message_ack", reply->trickles_taken);
    LIST_EACH (trickle, reply->trickles)
        write_trickle(xml, trickle);
}

/* There is no master_url: a client that was attached by any other spelling of it would reset the
 * project and lose its tasks. */
void reply_write(const struct reply *reply, const struct catalog *catalog, GString *xml)
{
    wire_open(xml, "scheduler_reply");
    wire_int(xml, "scheduler_version", SCHEDULER_VERSION);
    wire_flag(xml, "dont_use_dcf", true);
    if (catalog)
        reply_write_label(xml, "project_name", catalog->settings.project.name);
    LIST_EACH (message, reply->messages)
        write_message(xml, message);
    wire_flag(xml, "project_is_down", reply->project_down);
    if (reply->request_delay > 0)
        wire_real(xml, "request_delay", reply->request_delay);
    if (reply->next_rpc_delay > 0)
        wire_real(xml, "next_rpc_delay", reply->next_rpc_delay);
    if (reply->account) {
        g_assert(catalog);
        write_account(xml, reply->account);
        write_host(xml, reply);
        write_links(xml, reply, catalog);
        if (reply->send_code_sign_key)
            wire_block(xml, "code_sign_key", catalog->code_sign_key);
        reply_write_work(reply, catalog, xml);
        write_orders(xml, reply);
    }
    wire_close(xml, "scheduler_reply");
}
