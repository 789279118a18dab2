#include "client.h"

/* Text within a reply; of length 0 if it is not there. */
struct piece {
    const char *text;
    int length;
};

/* From the start of `open` to the end of `close`. */
static struct piece find(const char *xml, const char *open, const char *close)
{
    const char *start = strstr(xml, open);
    const char *end = start ? strstr(start, close) : NULL;

    return end ? (struct piece){start, (int)(end - start) + (int)strlen(close)}
               : (struct piece){"", 0};
}

static char *name_in(struct piece parent)
{
    struct piece name = find(parent.text, "<name>", "</name>");

    if (!name.length)
        die("a task in the reply has no name");
    return g_strndup(name.text + strlen("<name>"), (size_t)name.length - strlen("<name></name>"));
}

static void replace(GString *xml, const char *tag, const char *text)
{
    g_autofree char *open = g_strdup_printf("<%s>", tag);
    struct piece old = find(xml->str, open, "\n");

    if (!old.length)
        die("the recorded request has no %s", open);
    gssize at = old.text - xml->str;
    g_string_insert(g_string_erase(xml, at, old.length), at, text);
}

void description_read(const char *path, int jobs, bool gpu, struct description *description_r)
{
    g_autofree char *recorded = NULL;
    g_autoptr(GError) error = NULL;

    if (!g_file_get_contents(path, &recorded, NULL, &error))
        die("%s", error->message);
    struct piece whole = find(recorded, "<working_global_preferences>", "</coproc_cuda>\n");
    g_autoptr(GString) xml = g_string_new_len(whole.text, whole.length);
    g_autofree char *cpus = g_strdup_printf("<p_ncpus>%d</p_ncpus>\n", MAX(jobs, 16));
    g_autofree char *gpus = g_strdup_printf("<count>%d</count>\n", gpu ? MAX(jobs, 1) : 1);

    replace(xml, "p_ncpus", cpus);
    replace(xml, "count", gpus);
    replace(xml, "req_secs", "");
    replace(xml, "req_instances", "");
    replace(xml, "host_cpid", "");
    replace(xml, "domain_name", "\f");
    g_string_truncate(xml, xml->len - strlen("</coproc_cuda>\n"));
    const char *name = strchr(xml->str, '\f');
    *description_r = (struct description){g_strndup(xml->str, (size_t)(name - xml->str)),
                                          g_strdup(name + 1), gpu};
}

void description_clear(struct description *description)
{
    g_free(description->before_name);
    g_free(description->after_name);
}

void client_start(struct client *client, int number, const char *line)
{
    size_t key_bytes = strcspn(line, " \t\r");
    char *rest;

    *client = (struct client){.number = number,
                              .authenticator = g_strndup(line, key_bytes),
                              .version = g_string_new(NULL),
                              .identity = g_string_new(NULL),
                              .tasks = g_ptr_array_new_with_free_func(g_free)};
    client->host_id = strtol(line + key_bytes, &rest, 10);
    client->rpc_seqno = strtol(rest, NULL, 10);
}

void client_clear(struct client *client)
{
    g_free(client->authenticator);
    g_free(client->code_sign_key);
    g_string_free(client->version, TRUE);
    g_string_free(client->identity, TRUE);
    g_ptr_array_unref(client->tasks);
}

static void write_head(GString *xml, const struct client *client, int cpu_jobs)
{
    g_string_printf(xml,
                    "<scheduler_request>\n"
                    "    <authenticator>%s</authenticator>\n"
                    "    <hostid>%ld</hostid>\n"
                    "    <rpc_seqno>%ld</rpc_seqno>\n"
                    "    <core_client_major_version>7</core_client_major_version>\n"
                    "    <core_client_minor_version>20</core_client_minor_version>\n"
                    "    <core_client_release>5</core_client_release>\n"
                    "    <resource_share_fraction>1.000000</resource_share_fraction>\n"
                    "    <rrs_fraction>1.000000</rrs_fraction>\n"
                    "    <prrs_fraction>1.000000</prrs_fraction>\n"
                    "    <duration_correction_factor>1.000000</duration_correction_factor>\n"
                    "    <allow_multiple_clients>0</allow_multiple_clients>\n"
                    "    <sandbox>0</sandbox>\n"
                    "    <dont_send_work>0</dont_send_work>\n"
                    "    <work_req_seconds>%d.000000</work_req_seconds>\n"
                    "    <cpu_req_secs>%d.000000</cpu_req_secs>\n"
                    "    <cpu_req_instances>%d.000000</cpu_req_instances>\n"
                    "    <estimated_delay>0.000000</estimated_delay>\n"
                    "    <client_cap_plan_class>1</client_cap_plan_class>\n"
                    "    <platform_name>x86_64-pc-linux-gnu</platform_name>\n",
                    client->authenticator, client->host_id, client->rpc_seqno, cpu_jobs > 0,
                    cpu_jobs > 0, cpu_jobs);
    g_string_append(xml, client->code_sign_key ? client->code_sign_key : "");
}

static void write_result(GString *xml, const struct client *client, const char *name, bool gpu)
{
    g_string_append(xml, "<result>\n    <name>");
    g_string_append(xml, name);
    g_string_append(xml, gpu ? "</name>\n    <final_cpu_time>361.204417</final_cpu_time>\n"
                             : "</name>\n    <final_cpu_time>3590.204417</final_cpu_time>\n");
    g_string_append(xml, "    <final_elapsed_time>3600.022943</final_elapsed_time>\n"
                         "    <exit_status>0</exit_status>\n"
                         "    <state>5</state>\n");
    g_string_append_len(xml, client->identity->str, (gssize)client->identity->len);
    g_string_append(xml, "    <final_peak_working_set_size>52428800</final_peak_working_set_size>\n"
                         "    <final_peak_disk_usage>17110</final_peak_disk_usage>\n"
                         "<stderr_out>\n<core_client_version>7.20.5</core_client_version>\n"
                         "<![CDATA[\n<stderr_txt>\n09:55:39 (1057): called boinc_finish(0)\n\n"
                         "</stderr_txt>\n]]>\n</stderr_out>\n</result>\n");
}

static void write_tail(GString *xml, const struct client *client, bool gpu, int gpu_jobs)
{
    g_string_append_printf(xml,
                           "   <req_secs>%d.000000</req_secs>\n"
                           "   <req_instances>%d.000000</req_instances>\n"
                           "</coproc_cuda>\n    </coprocs>\n",
                           gpu_jobs > 0, gpu_jobs);
    for (guint i = 0; i < client->tasks->len; i++)
        write_result(xml, client, client->tasks->pdata[i], gpu);
    g_string_append(xml, "<app_versions>\n");
    g_string_append_len(xml, client->version->str, (gssize)client->version->len);
    g_string_append(xml,
                    "</app_versions>\n<other_results>\n</other_results>\n</scheduler_request>\n");
}

void client_write_request(struct client *client, const struct description *description, int jobs,
                          GString *xml)
{
    write_head(xml, client, description->gpu ? 0 : jobs);
    g_string_append(xml, description->before_name);
    g_string_append_printf(xml,
                           "<domain_name>host%d</domain_name>\n    <host_cpid>%032x</host_cpid>\n",
                           client->number, client->number + 1);
    g_string_append(xml, description->after_name);
    write_tail(xml, client, description->gpu, description->gpu ? jobs : 0);
    client->rpc_seqno++;
}

static void append_line(GString *xml, struct piece piece)
{
    if (piece.length)
        g_string_append_c(g_string_append_len(xml, piece.text, piece.length), '\n');
}

static void take_version(struct client *client, struct piece version)
{
    append_line(g_string_truncate(client->version, 0), version);
    const char *xml = client->version->str;

    append_line(g_string_truncate(client->identity, 0), find(xml, "<platform>", "</platform>"));
    append_line(client->identity, find(xml, "<version_num>", "</version_num>"));
    append_line(client->identity, find(xml, "<plan_class>", "</plan_class>"));
}

static int take_acks(struct client *client, const char *reply)
{
    int acks = 0;
    guint index;

    for (struct piece ack = {reply, 0};
         (ack = find(ack.text + ack.length, "<result_ack>", "</result_ack>")).length;) {
        g_autofree char *name = name_in(ack);

        if (g_ptr_array_find_with_equal_func(client->tasks, name, g_str_equal, &index)) {
            g_ptr_array_remove_index(client->tasks, index);
            acks++;
        }
    }
    return acks;
}

struct outcome client_take_reply(struct client *client, const char *reply)
{
    struct outcome outcome = {.refused = !strstr(reply, "</scheduler_reply>") ||
                                         strstr(reply, "<project_is_down")};
    struct piece found;

    if (outcome.refused)
        return outcome;
    if ((found = find(reply, "<hostid>", "</hostid>")).length) {
        client->host_id = strtol(found.text + strlen("<hostid>"), NULL, 10);
        client->rpc_seqno = 0;
    }
    if (!client->code_sign_key &&
        (found = find(reply, "<code_sign_key>", "</code_sign_key>\n")).length)
        client->code_sign_key = g_strndup(found.text, (size_t)found.length);
    if ((found = find(reply, "<app_version>", "</app_version>")).length)
        take_version(client, found);
    outcome.acks = take_acks(client, reply);
    for (found = (struct piece){reply, 0};
         (found = find(found.text + found.length, "<result>", "</result>")).length;) {
        g_ptr_array_add(client->tasks, name_in(found));
        outcome.tasks++;
    }
    return outcome;
}

void client_print_message(const char *reply)
{
    struct piece message = find(reply, "<message", "</message>");

    g_printerr("load: a reply had no work. %.*s\n", message.length, message.text);
}
