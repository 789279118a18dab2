/* tender notice add, list and remove. */
#include "db/notice.h"
#include "base/clock.h"
#include "base/text.h"
#include "proto/wire.h"
#include "tools/accounts/user.h"
#include "tools/cli/output.h"

static char *recipient, *notice_link;

static json_t *notice_json(const struct notice *notice)
{
    return json_pack("{sI sI so? so so so}", "id", (json_int_t)notice->id, "time",
                     (json_int_t)notice->time, "account",
                     notice->account_id ? json_integer(notice->account_id) : NULL, "title",
                     cell_from_text(notice->title), "text", cell_from_text(notice->body), "link",
                     cell_from_text(notice->link));
}

/* Clients pass the title and link to their managers unescaped, and drop one over 255 bytes. */
static bool suits_clients(const char *text, size_t max_bytes)
{
    g_autoptr(GString) escaped = g_string_new("");

    wire_append_text(escaped, text, SIZE_MAX);
    return escaped->len <= max_bytes && text_is_one_line(text) && !strpbrk(text, "<>");
}

static bool is_link(const char *text)
{
    return (g_str_has_prefix(text, "https://") || g_str_has_prefix(text, "http://")) &&
           !strpbrk(text, " \"'") && suits_clients(text, NOTICE_LINK_MAX_BYTES);
}

static bool check_notice(const struct notice *notice, GError **error)
{
    if (!*notice->title || !suits_clients(notice->title, NOTICE_TITLE_MAX_BYTES))
        return fail(error, ERROR_INPUT, "a title is one line of 1 to %d bytes, without < or >",
                    NOTICE_TITLE_MAX_BYTES);
    if (!*notice->body || strlen(notice->body) > NOTICE_BODY_MAX_BYTES ||
        !g_utf8_validate(notice->body, -1, NULL))
        return fail(error, ERROR_INPUT, "the text is 1 to %d bytes of UTF-8; use --link for more",
                    NOTICE_BODY_MAX_BYTES);
    return !*notice->link || is_link(notice->link) ||
           fail(error, ERROR_INPUT, "--link takes an http or https URL of up to %d bytes",
                NOTICE_LINK_MAX_BYTES);
}

static bool notice_add(struct cli *cli, GError **error)
{
    g_autoptr(GString) body = g_string_new(cli->args[1]);
    struct user user = {.email = "everyone"};

    g_string_replace(body, "\r\n", "\n", 0);
    struct notice notice = {.time = clock_now(),
                            .title = g_strstrip(cli->args[0]),
                            .body = g_strstrip(body->str),
                            .link = notice_link ? notice_link : ""};

    if (!check_notice(&notice, error) || (recipient && !user_named(cli, recipient, &user, error)))
        return false;
    notice.account_id = user.account.id;
    if (!db_notice_add(cli->db, &notice, error))
        return false;
    output_line(cli, notice_json(&notice),
                "Added notice %ld, for %s. Clients fetch notices once a day, and show them for 30.",
                notice.id, user.email);
    return true;
}

static const GOptionEntry add_options[] = {
    {"to", 0, 0, G_OPTION_ARG_STRING, &recipient, "one account, in place of all", "EMAIL|ID"},
    {"link", 0, 0, G_OPTION_ARG_STRING, &notice_link, "where to read more", "URL"},
    {0},
};

COMMAND(notice_add, .name = "notice add", .arguments = "TITLE TEXT", .min_args = 2, .max_args = 2,
        .summary = "Show a notice in volunteers' BOINC Managers",
        .details = "The text is plain, and may have several lines.",
        .examples = "tender notice add 'New GPU app' 'Update your driver to get its tasks.'\n"
                    "tender notice add 'Failing tasks' 'Your GPU overheats.' --to ann@example.org",
        .options = add_options, .needs_db = true, .run = notice_add);

static bool notice_list(struct cli *cli, GError **error)
{
    static const struct column columns[] = {
        {"id", "Id", CELL_PLAIN},
        {"time", "Added", CELL_TIME},
        {"account", "Only for account", CELL_PLAIN},
        {"title", "Title", CELL_PLAIN},
        {0},
    };
    Notices notices;

    if (!db_notices_list(cli->db, cli->arena, clock_now(), &notices, error))
        return false;
    json_t *rows = json_array();

    LIST_EACH (notice, notices)
        json_array_append_new(rows, notice_json(notice));
    output_table(cli, rows, columns, "No notices in the last 30 days.");
    return true;
}

COMMAND(notice_list, .name = "notice list", .arguments = "",
        .summary = "List the notices that clients still show", .examples = "tender notice list",
        .needs_db = true, .run = notice_list);

static bool notice_remove(struct cli *cli, GError **error)
{
    gint64 id = 0;
    bool found;

    g_ascii_string_to_signed(cli->args[0], 10, 1, G_MAXINT64, &id, NULL);
    if (!db_notice_remove(cli->db, id, &found, error))
        return false;
    if (!found)
        return fail(error, ERROR_INPUT, "there is no notice %s; see `tender notice list`",
                    cli->args[0]);
    output_line(cli, json_pack("{sI}", "id", (json_int_t)id),
                "Removed notice %ld. Clients drop it at their next fetch.", id);
    return true;
}

COMMAND(notice_remove, .name = "notice remove", .arguments = "ID", .min_args = 1, .max_args = 1,
        .summary = "Withdraw a notice", .examples = "tender notice remove 3", .needs_db = true,
        .run = notice_remove);
