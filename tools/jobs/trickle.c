/* `tender trickle`: messages from and to running tasks. */
#include "base/clock.h"
#include "db/job_view.h"
#include "db/trickle_view.h"
#include "tools/cli/output.h"

#define MAX_MESSAGE_BYTES 60000
#define MAX_LISTED 100000

static gint64 after_option = -1;
static int limit_option = 100;
static int copy_option = -1;

static const GOptionEntry list_options[] = {
    {"after", 0, 0, G_OPTION_ARG_INT64, &after_option,
     "Start after the message with this id (default: show the latest)", "ID"},
    {"limit", 0, 0, G_OPTION_ARG_INT, &limit_option, "The most messages to show (default: 100)",
     "N"},
    {0},
};

static const GOptionEntry send_options[] = {
    {"copy", 0, 0, G_OPTION_ARG_INT, &copy_option,
     "Only to this copy (default: to every copy that a host holds)", "N"},
    {0},
};

static json_t *trickle_json(const struct trickle_row *row)
{
    struct span body = row->trickle.body;
    g_autofree char *text = g_utf8_make_valid(body.bytes, (gssize)body.length);

    return json_pack("{sI so sI sI ss}", "id", (json_int_t)row->id, "task",
                     cell_from_text(row->trickle.task_name), "host", (json_int_t)row->host_id,
                     "time", (json_int_t)row->trickle.time, "body", text);
}

static void show_trickles(const json_t *rows)
{
    static const struct column fields[] = {
        {"id", "Message", CELL_PLAIN},
        {"task", "Task", CELL_PLAIN},
        {"host", "Host", CELL_PLAIN},
        {"time", "Sent (UTC)", CELL_TIME},
        {0},
    };

    if (json_array_size(rows) == 0)
        output_text("No trickle messages.");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);

        output_text_fields(row, fields);
        output_text("%s", cell_string(row, "body"));
    }
}

static bool run_list(struct cli *cli, GError **error)
{
    struct job_view job = {0};
    TrickleRows trickles;

    if (limit_option < 1 || limit_option > MAX_LISTED)
        return fail(error, ERROR_INPUT, "--limit must be from 1 to %d", MAX_LISTED);
    if (cli->arg_count > 0 && !db_job_view(cli->db, cli->arena, cli->args[0], &job, error))
        return false;
    struct trickle_filter filter = {job.id, after_option, limit_option};

    if (!db_trickles_received(cli->db, cli->arena, filter, &trickles, error))
        return false;
    json_t *rows = json_array();

    LIST_EACH (row, trickles)
        json_array_append_new(rows, trickle_json(row));
    output_with(cli, rows, show_trickles);
    return true;
}

COMMAND(trickle_list, .name = "trickle list", .arguments = "[JOB]", .max_args = 1,
        .summary = "Show the messages that running tasks have sent",
        .examples = "tender trickle list j1\ntender trickle list --after 1200 --json",
        .options = list_options, .needs_db = true, .run = run_list);

static bool check_message(const char *message, GError **error)
{
    /* A client acts on these anywhere in a line, and the app would not get that line. */
    static const char *const tags[] = {"</trickle_down>", "<result_name>", "<time>"};

    if (!*message || strlen(message) > MAX_MESSAGE_BYTES)
        return fail(error, ERROR_INPUT, "a message has from 1 to %d bytes", MAX_MESSAGE_BYTES);
    for (size_t i = 0; i < G_N_ELEMENTS(tags); i++)
        if (strstr(message, tags[i]))
            return fail(
                error, ERROR_INPUT,
                "a message cannot hold %s, which clients take as their own; use another tag",
                tags[i]);
    return true;
}

struct mailing {
    struct job_view job;
    const char *message;
    int64_t tasks;
};

static bool post(struct db *db, void *context, GError **error)
{
    struct mailing *mailing = context;
    const struct job_view *job = &mailing->job;

    mailing->tasks = 0;
    for (int i = 0; job->progress.marks[i]; i++) {
        if (job->copies[i].on_host && (copy_option == -1 || copy_option == i)) {
            db_trickle_post(db, job->copies[i].host_id, task_id_of(job->id, i), clock_now(),
                            mailing->message);
            mailing->tasks++;
        }
    }
    return mailing->tasks > 0 ||
           fail(error, ERROR_INPUT, "no host holds such a copy; `tender job %s` lists the copies",
                job->text.name);
}

static bool run_send(struct cli *cli, GError **error)
{
    struct mailing mailing = {.message = cli->args[1]};

    if (!check_message(mailing.message, error) ||
        !db_job_view(cli->db, cli->arena, cli->args[0], &mailing.job, error) ||
        !db_transact(cli->db, post, &mailing, error))
        return false;
    output_line(cli, json_pack("{ss sI}", "job", cli->args[0], "tasks", (json_int_t)mailing.tasks),
                "The message goes to %ld task(s), each at its host's next contact.", mailing.tasks);
    return true;
}

COMMAND(trickle_send, .name = "trickle send", .arguments = "JOB MESSAGE", .min_args = 2,
        .max_args = 2, .summary = "Send a message to a job's running tasks",
        .details = "A client drops a message for a task that has not started.",
        .examples = "tender trickle send j1 '<stop_at>500</stop_at>'", .options = send_options,
        .needs_db = true, .run = run_send);
