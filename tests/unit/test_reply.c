/* The reply writer: what a client needs to link a task, in the layout that it reads. */
#include "proto/reply.h"
#include "proto/upload_token.h"

#include <libxml/parser.h>

struct scene {
    struct arena *arena;
    struct catalog catalog;
    struct app app;
    struct version version;
    struct gpu gpu;
    struct offer offer;
    struct account account;
    struct reply reply;
};

static void add_task(struct scene *scene, int64_t job_id, const char *args, char input_digit)
{
    struct job_input input = {.md5 = "b1946ac92492d2347c6235b4d2611184", .bytes = 6};
    g_autoptr(GString) inputs = g_string_new(NULL);

    memset(input.name, input_digit, sizeof input.name - 1);
    job_inputs_append(inputs, &input);
    job_inputs_append(inputs, &input);
    *LIST_ADD(scene->arena, scene->reply.assignments) =
        (struct assignment){.task = {.id = task_id_of(job_id, 0),
                                     .name = arena_printf(scene->arena, "j%d_0", (int)job_id),
                                     .nonce = 1,
                                     .deadline = 1800000000},
                            .offer = &scene->offer,
                            .text = {arena_printf(scene->arena, "j%d", (int)job_id), args,
                                     arena_text(scene->arena, inputs->str)},
                            .fpops_estimate = 1e13};
}

static void set_up(struct scene *scene, G_GNUC_UNUSED const void *data)
{
    struct arena *arena = scene->arena = arena_new();
    struct input_template *input = &scene->app.input;

    scene->catalog = (struct catalog){
        .settings = {.project = {.name = "A <b> & c", .url = "http://example.org/p/"},
                     .upload.max_bytes = 5000},
        .code_sign_key = "1024\nab\n.",
        .upload_secret = "secret",
        .urls = {.upload = "http://example.org/p/file_upload_handler",
                 .download = "http://example.org/p/download/"}};
    scene->app = (struct app){.name = "app", .title = "", .input.command_line = "--usual"};
    *LIST_ADD(arena, input->slots) = (struct input_slot){.open_name = "a", .physical_name = ""};
    struct input_slot *remote = LIST_ADD(arena, input->slots);
    *remote = (struct input_slot){
        .open_name = "table", .physical_name = "t1", .sticky = true, .gzipped_bytes = 4};
    *LIST_ADD(arena, remote->urls) = "http://example.org/t1?a&b";
    *LIST_ADD(arena, input->slots) = (struct input_slot){.open_name = "b", .physical_name = ""};
    *LIST_ADD(arena, scene->app.output.slots) =
        (struct output_slot){.open_name = "out", .max_bytes = 1e6};
    scene->version = (struct version){
        .id = 1, .app = &scene->app, .number = 105, .platform = "linux", .class_name = "cuda"};
    *LIST_ADD(arena, scene->version.files) = (struct version_file){
        .name = "main_1", .path = "app/my main", .signature = "cd\n.\n", .main_program = true};
    scene->gpu.type = "NVIDIA";
    scene->offer = (struct offer){
        .version = &scene->version,
        .usage = {
            .gpu = &scene->gpu, .gpus = 0.5, .avg_ncpus = 0.25, .flops = 1e12, .cmdline = "-v"}};
    scene->account = (struct account){.id = 3,
                                      .name = "Zoë",
                                      .email_hash = "",
                                      .cross_project_id = "",
                                      .prefs_xml = "",
                                      .feed_token = ""};
    scene->reply.venue = "";
    scene->reply.account = &scene->account;
    *LIST_ADD(arena, scene->reply.offers) = &scene->offer;
}

static void tear_down(struct scene *scene, G_GNUC_UNUSED const void *data)
{
    arena_free(scene->arena);
}

static const char *written(struct scene *scene)
{
    g_autoptr(GString) xml = g_string_new(NULL);

    reply_write(&scene->reply, scene->reply.account ? &scene->catalog : NULL, xml);
    xmlDoc *document = xmlReadMemory(xml->str, (int)xml->len, NULL, NULL, XML_PARSE_NONET);
    g_assert_nonnull(document);
    xmlFreeDoc(document);
    return arena_text(scene->arena, xml->str);
}

static void assert_holds(const char *xml, const char *text, int times)
{
    int found = 0;

    for (const char *at = xml; (at = strstr(at, text)); at++)
        found++;
    if (found != times)
        g_error("%d and not %d of \"%s\" in:\n%s", found, times, text, xml);
}

static void test_tasks(struct scene *scene, G_GNUC_UNUSED const void *data)
{
    add_task(scene, 1, "", 'a');
    add_task(scene, 2, "x > y && z", 'a');
    scene->reply.send_code_sign_key = true;
    const char *xml = written(scene);

    assert_holds(xml, "<project_name>A (b) &amp; c</project_name>\n", 1);
    assert_holds(xml, "<code_sign_key>\n1024\nab\n.\n</code_sign_key>\n", 1);
    assert_holds(xml, "<file_signature>\ncd\n.\n</file_signature>\n", 1);
    assert_holds(xml, ">http://example.org/p/download/app/my%20main<", 1);
    assert_holds(xml, ">http://example.org/p/download/aa/aaaa", 1);
    assert_holds(xml, "<file_name>aaaa", 4);
    assert_holds(xml, "<gzipped_url>http://example.org/t1?a&amp;b.gz<", 1);
    assert_holds(xml, "<sticky/>", 1);
    assert_holds(xml, "<version_num>105</version_num>\n<plan_class>cuda</plan_class>\n", 3);
    assert_holds(xml, "<avg_ncpus>0.25<", 1);
    assert_holds(xml, "<command_line>--usual<", 1);
    assert_holds(xml, "<command_line>x &gt; y &amp;&amp; z<", 1);
    assert_holds(xml, "<max_nbytes>5000<", 2);
    assert_holds(xml, upload_token_make("secret", "out_2000_0000000000000001_0", 5000).text, 1);
    assert_holds(xml, "<dont_use_dcf/>", 1);
    assert_holds(xml, "master_url", 0);
    assert_holds(xml, "hostid", 0);
    assert_holds(xml, "project_preferences", 0);
}

static void test_per_job_figures_are_whole(struct scene *scene, G_GNUC_UNUSED const void *data)
{
    scene->offer.per_job = true;
    add_task(scene, 1, "go", 'a');
    assert_holds(written(scene),
                 "<command_line>go -v</command_line>\n<plan_class>cuda</plan_class>\n"
                 "<avg_ncpus>0.25</avg_ncpus>\n<flops>1000000000000</flops>\n"
                 "<coproc>\n<type>NVIDIA</type>\n<count>0.5</count>\n</coproc>\n",
                 1);
}

static void test_anonymous_gets_no_version(struct scene *scene, G_GNUC_UNUSED const void *data)
{
    scene->version.id = -1;
    add_task(scene, 1, "", 'a');
    const char *xml = written(scene);

    assert_holds(xml, "<app>", 1);
    assert_holds(xml, "<app_version>", 0);
    assert_holds(xml, "main_1", 0);
    assert_holds(xml, "<result>", 1);
}

static void test_orders(struct scene *scene, G_GNUC_UNUSED const void *data)
{
    struct reply *reply = &scene->reply;

    reply->host_id = 9;
    reply->host_id_is_new = true;
    scene->account.prefs_xml = "<no_cpu>1</no_cpu>";
    *LIST_ADD(scene->arena, reply->acks) = "a<&";
    *LIST_ADD(scene->arena, reply->aborts_if_unstarted) = "b";
    *LIST_ADD(scene->arena, reply->resources_without_apps) = "CPU";
    *LIST_ADD(scene->arena, reply->trickles) =
        (struct trickle){"t", 5, span_of("<x/></trickle_down>")};
    const char *xml = written(scene);

    assert_holds(xml, "<hostid>9<", 1);
    assert_holds(xml, "<project_preferences>\n<no_cpu>1</no_cpu>\n</project_preferences>\n", 1);
    assert_holds(xml, "<result_ack>\n<name>a&lt;&amp;</name>\n", 1);
    assert_holds(xml, "<result_abort_if_not_started>\n<name>b<", 1);
    assert_holds(xml, "<no_rsc_apps>CPU<", 1);
    assert_holds(xml, "<trickle_down>\n<result_name>t</result_name>\n<time>5</time>\n<x/>", 1);
    assert_holds(xml, "</trickle_down>", 1);
}

static void test_long_message_is_cut_whole(struct scene *scene, G_GNUC_UNUSED const void *data)
{
    g_autoptr(GString) text = g_string_new("\033");

    for (int i = 0; i < 400; i++)
        g_string_append(text, "<€");
    scene->reply = (struct reply){.project_down = true};
    for (int skipped = 0; skipped < 2; skipped++)
        *LIST_ADD(scene->arena, scene->reply.messages) =
            (struct message){.text = text->str + skipped, .notice = skipped};
    const char *xml = written(scene);

    for (const char *at = xml; (at = strstr(at, "\">")); at++) {
        g_assert_cmpuint(strcspn(at + 2, "<"), >, 1015);
        g_assert_cmpuint(strcspn(at + 2, "<"), <=, 1023);
    }
    assert_holds(xml, "<message priority=\"notice\">&lt;€", 1);
    assert_holds(xml, "<project_is_down/>", 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
#define ADD(path, test) g_test_add(path, struct scene, NULL, set_up, test, tear_down)
    ADD("/reply/tasks", test_tasks);
    ADD("/reply/per-job", test_per_job_figures_are_whole);
    ADD("/reply/anonymous", test_anonymous_gets_no_version);
    ADD("/reply/orders", test_orders);
    ADD("/reply/long-message", test_long_message_is_cut_whole);
    return g_test_run();
}
