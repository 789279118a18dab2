#include "tests/bench/budget_http.h"

#include <libxml/parser.h>
#include <sys/epoll.h>
#include <unistd.h>

#define PLATFORM "x86_64-pc-linux-gnu"
#define MAX_EMPTY_REPLIES 100
#define EMPTY_REPLY_PAUSE_US 50000

struct session {
    struct http http;
    const char *authenticator;
    int number;
    long host_id, rpc_seqno;
    GPtrArray *task_names; /* a task's id is its place here, from 1 */
};

static void *attach(void *context)
{
    struct replay_project *project = context;
    struct session *session = g_new0(struct session, 1);

    session->http =
        (struct http){&project->server, epoll_create1(0), session, -1, g_string_new(NULL)};
    session->number = project->next_host++;
    session->authenticator =
        project->authenticators[session->number % g_strv_length(project->authenticators)];
    session->task_names = g_ptr_array_new_with_free_func(g_free);
    return session;
}

static void detach(void *host)
{
    struct session *session = host;

    if (session->http.socket >= 0)
        close(session->http.socket);
    close(session->http.poller);
    g_string_free(session->http.input, true);
    g_ptr_array_unref(session->task_names);
    g_free(session);
}

/* The scenario is the GPU's model, so that each scenario is a fleet of its own. A request for
 * seconds may bring more tasks than the queue is to hold, so each asks for one round at most. */
static void write_host(GString *xml, const struct session *session,
                       const struct replay_request *request)
{
    const struct scenario *scenario = request->scenario;
    int version = scenario->client_version;

    g_string_append_printf(
        xml,
        "<authenticator>%s</authenticator>\n<hostid>%ld</hostid>\n<rpc_seqno>%ld</rpc_seqno>\n"
        "<core_client_major_version>%d</core_client_major_version>\n"
        "<core_client_minor_version>%d</core_client_minor_version>\n"
        "<core_client_release>%d</core_client_release>\n"
        "<platform_name>" PLATFORM "</platform_name>\n"
        "<working_global_preferences><global_preferences><max_ncpus_pct>%d</max_ncpus_pct>"
        "</global_preferences></working_global_preferences>\n"
        "<host_info><host_cpid>%032x</host_cpid><p_ncpus>%d</p_ncpus><p_model>%s</p_model>\n"
        "<p_fpops>4e9</p_fpops><m_nbytes>6.4e10</m_nbytes><d_total>1e12</d_total>"
        "<d_free>9e11</d_free><os_name>Linux Debian</os_name></host_info>\n"
        "<coprocs><coproc_cuda><name>%s</name><count>%d</count><peak_flops>5e13</peak_flops>\n"
        "<have_cuda>1</have_cuda><cudaVersion>12020</cudaVersion><major>9</major><minor>0</minor>\n"
        "<available_ram>8e10</available_ram><totalGlobalMem>8e10</totalGlobalMem>\n"
        "<req_secs>1</req_secs><req_instances>%d</req_instances></coproc_cuda></coprocs>\n",
        session->authenticator, session->host_id, session->rpc_seqno, version / 10000,
        version / 100 % 100, version % 100, scenario->cpu_percent, session->number,
        scenario->gpus * REPLAY_CORES_PER_GPU, request->profile, scenario->name, scenario->gpus,
        MIN(request->wanted, scenario->gpus));
}

static void write_work(GString *xml, const struct session *session,
                       const struct replay_request *request, int reports)
{
    char **names = (char **)session->task_names->pdata;
    g_autofree char *identity =
        g_strdup_printf("<platform>" PLATFORM
                        "</platform><version_num>100</version_num><plan_class>cuda_%s</plan_class>",
                        request->profile);

    for (const struct replay_task *task = request->reports; task < request->reports + reports;
         task++)
        g_string_append_printf(
            xml,
            "<result><name>%s</name><final_cpu_time>%f</final_cpu_time>\n"
            "<final_elapsed_time>%f</final_elapsed_time><exit_status>0</exit_status>\n"
            "<state>5</state>%s\n</result>\n",
            names[task->id - 1], task->cpu_seconds, task->elapsed_seconds, identity);
    if (request->echoed_ncpus > 0)
        g_string_append_printf(
            xml,
            "<app_versions><app_version><app_name>replay</app_name>%s\n"
            "<avg_ncpus>%f</avg_ncpus><coproc><type>NVIDIA</type><count>1</count>"
            "</coproc></app_version></app_versions>\n",
            identity, request->echoed_ncpus);
    g_string_append(xml, "<other_results>\n");
    for (int i = 0; i < request->held_count; i++)
        g_string_append_printf(
            xml, "<other_result><name>%s</name><app_version>0</app_version></other_result>\n",
            names[request->held[i].id - 1]);
    g_string_append(xml, "</other_results>\n");
}

static bool is_named(const xmlNode *node, const char *name)
{
    return node->type == XML_ELEMENT_NODE && g_str_equal(node->name, name);
}

static const char *text_of(const xmlNode *parent, const char *name)
{
    for (const xmlNode *node = parent->children; node; node = node->next)
        if (is_named(node, name) && node->children)
            return (const char *)node->children->content;
    return "";
}

static double ncpus_of(const xmlNode *parent)
{
    return g_ascii_strtod(text_of(parent, "avg_ncpus"), NULL);
}

static void take_task(struct session *session, const xmlNode *result, struct replay_reply *reply)
{
    struct replay_task *task = &reply->tasks[reply->task_count++];

    g_ptr_array_add(session->task_names, g_strdup(text_of(result, "name")));
    task->id = session->task_names->len;
    for (const xmlNode *node = result->parent->children; node; node = node->next)
        if (is_named(node, "workunit") &&
            g_str_equal(text_of(node, "name"), text_of(result, "wu_name")))
            task->ncpus = ncpus_of(node);
}

static void read_reply(struct session *session, const char *body, int wanted,
                       struct replay_reply *reply)
{
    xmlDoc *document = xmlReadMemory(body, (int)strlen(body), NULL, NULL, XML_PARSE_NONET);

    if (!document)
        die("this is no reply: %s", body);
    const xmlNode *root = xmlDocGetRootElement(document);

    session->rpc_seqno++;
    if (*text_of(root, "hostid")) {
        session->host_id = (long)g_ascii_strtoll(text_of(root, "hostid"), NULL, 10);
        session->rpc_seqno = 0;
    }
    for (const xmlNode *node = root->children; node; node = node->next) {
        if (is_named(node, "app_version"))
            reply->ncpus = ncpus_of(node);
        if (is_named(node, "result") && reply->task_count == wanted)
            die("more tasks came than the %d asked for: %s", wanted, body);
        if (is_named(node, "result"))
            take_task(session, node, reply);
    }
    xmlFreeDoc(document);
}

/* Asks again if the feeder has fallen behind for a moment. */
static void exchange(void *host, const struct replay_request *request, struct replay_reply *reply_r)
{
    struct session *session = host;
    struct replay_request again = *request;

    for (int tries = 0; !reply_r->task_count; tries++) {
        g_autoptr(GString) xml = g_string_new("<scheduler_request>\n");
        const char *body = NULL;

        write_host(xml, session, &again);
        write_work(xml, session, &again, tries ? 0 : request->report_count);
        http_post(&session->http, g_string_append(xml, "</scheduler_request>\n"));
        while (!body)
            body = http_read(&session->http);
        read_reply(session, body, request->wanted, reply_r);
        if (reply_r->task_count)
            return;
        if (tries == MAX_EMPTY_REPLIES)
            die("no task came: %s", body);
        again.echoed_ncpus = reply_r->ncpus > 0 ? reply_r->ncpus : again.echoed_ncpus;
        g_usleep(EMPTY_REPLY_PAUSE_US);
    }
}

struct replay_server replay_http_server(struct replay_project *project)
{
    return (struct replay_server){attach, exchange, detach, project};
}
