/* tender user add, set, show and list. */
#include "tools/accounts/user.h"

#include "account/account.h"
#include "base/clock.h"
#include "policy/credit.h"
#include "proto/project_prefs.h"
#include "tools/accounts/user_prefs.h"
#include "tools/cli/output.h"

json_t *user_json(const struct user *user)
{
    const struct account *account = &user->account;

    return json_pack("{sI so so sI sI sf sf sb sb}", "id", (json_int_t)account->id, "email",
                     cell_from_text(user->email), "name", cell_from_text(account->name), "created",
                     (json_int_t)account->create_time, "hosts", (json_int_t)user->hosts, "credit",
                     account->credit.total, "credit_per_day",
                     credit_average_at(account->credit, clock_now()), "admin", user->admin,
                     "banned", account->banned);
}

json_t *user_json_with_keys(const struct user *user)
{
    json_t *object = user_json(user);

    json_object_set_new(object, "authenticator", cell_from_text(user->account.authenticator));
    json_object_set_new(object, "weak_key", cell_from_text(user->weak_key));
    json_object_set_new(object, "has_password", json_boolean(*user->password));
    return object;
}

static bool user_add(struct cli *cli, GError **error)
{
    struct user user;
    g_autoptr(GError) refusal = NULL;

    if (!account_draft(cli->arena, cli->args[0], &user, error) ||
        !user_options_apply(cli, &user, error))
        return false;
    if (!account_create(cli->db, cli->arena, &user, NULL, &refusal)) {
        if (account_refused(refusal, ACCOUNT_ADDRESS_TAKEN))
            return fail(error, ERROR_INPUT, "%s; `tender user show` gives its key",
                        refusal->message);
        g_propagate_error(error, g_steal_pointer(&refusal));
        return false;
    }
    output_line(cli, user_json_with_keys(&user),
                "Added %s. Attach a computer with:\n  boinccmd --project_attach %s %s", user.email,
                cli->catalog->settings.project.url, user.account.authenticator);
    return true;
}

COMMAND(user_add, .name = "user add", .arguments = "EMAIL", .min_args = 1, .max_args = 1,
        .summary = "Add a volunteer's account, and print its key",
        .examples = "tender user add lab@example.org --name 'Lab machines'\n"
                    "tender user add tester@example.org --beta --json",
        .options = user_options, .needs_db = true, .run = user_add);

bool user_named(const struct cli *cli, const char *argument, struct user *user_r, GError **error)
{
    const char *email = account_tidy_email(cli->arena, argument);
    gint64 id = 0;

    g_ascii_string_to_signed(email, 10, 1, G_MAXINT64, &id, NULL);
    return db_user_find(cli->db, cli->arena, email, id, user_r, error) &&
           (user_r->account.id > 0 ||
            fail(error, ERROR_INPUT, "there is no account %s; see `tender user list`", email));
}

static void show_user(const json_t *user)
{
    static const struct column fields[] = {
        {"id", "Id", CELL_PLAIN},
        {"email", "Email", CELL_PLAIN},
        {"name", "Name", CELL_PLAIN},
        {"authenticator", "Key", CELL_PLAIN},
        {"weak_key", "Weak key", CELL_PLAIN},
        {"has_password", "Has a password", CELL_PLAIN},
        {"admin", "Admin", CELL_PLAIN},
        {"banned", "Banned", CELL_PLAIN},
        {"created", "Created", CELL_TIME},
        {"hosts", "Hosts", CELL_PLAIN},
        {"credit", "Credit", CELL_PLAIN},
        {"credit_per_day", "Credit a day", CELL_PLAIN},
        {0},
    };
    static const struct column columns[] = {
        {"tag", "Preference", CELL_PLAIN}, {"value", "Value", CELL_PLAIN}, {0}};
    const json_t *preferences = json_object_get(user, "preferences");

    output_text_fields(user, fields);
    if (json_array_size(preferences) > 0) {
        output_text("%s", "");
        output_text_table(preferences, columns);
    }
}

static json_t *with_preferences(json_t *object, const struct project_prefs *prefs)
{
    json_t *values = json_array();

    LIST_EACH (value, prefs->values)
        json_array_append_new(values,
                              json_pack("{ss ss}", "tag", value->tag, "value", value->value));
    json_object_set_new(object, "preferences", values);
    return object;
}

static bool user_show(struct cli *cli, GError **error)
{
    struct user user;

    if (!user_named(cli, cli->args[0], &user, error) ||
        !project_prefs_parse(cli->arena, user.account.prefs_xml, "", &user.account.prefs, error))
        return false;
    output_with(cli, with_preferences(user_json_with_keys(&user), &user.account.prefs), show_user);
    return true;
}

COMMAND(user_show, .name = "user show", .arguments = "EMAIL|ID", .min_args = 1, .max_args = 1,
        .summary = "Show an account's keys, credit and preferences",
        .examples = "tender user show lab@example.org", .needs_db = true, .run = user_show);

struct user_change {
    const struct cli *cli;
    struct user user;
};

static bool store_change(struct db *db, void *context, GError **error)
{
    struct user_change *change = context;

    if (!user_named(change->cli, change->cli->args[0], &change->user, error) ||
        !user_options_apply(change->cli, &change->user, error))
        return false;
    db_user_update(db, &change->user);
    return true;
}

static bool user_set(struct cli *cli, GError **error)
{
    struct user_change change = {.cli = cli};

    if (!db_transact(cli->db, store_change, &change, error))
        return false;
    output_line(cli, with_preferences(user_json(&change.user), &change.user.account.prefs),
                "Changed %s. Its computers learn of it at their next contact.", change.user.email);
    return true;
}

COMMAND(user_set, .name = "user set", .arguments = "EMAIL|ID", .min_args = 1, .max_args = 1,
        .summary = "Change an account's name or project preferences",
        .details = "What is not given stays.",
        .examples = "tender user set lab@example.org --without cpu,intel --apps fold\n"
                    "tender user set lab@example.org --without none --apps all --beta\n"
                    "tender user set 12 --pref gpu_share=0.5",
        .options = user_options, .needs_db = true, .run = user_set);

static int list_limit = 1000;
static gint64 list_after;

static bool user_list(struct cli *cli, GError **error)
{
    static const struct column columns[] = {
        {"id", "Id", CELL_PLAIN},
        {"email", "Email", CELL_PLAIN},
        {"hosts", "Hosts", CELL_PLAIN},
        {"credit", "Credit", CELL_PLAIN},
        {"credit_per_day", "A day", CELL_PLAIN},
        {"admin", "Admin", CELL_PLAIN},
        {"banned", "Banned", CELL_PLAIN},
        {"name", "Name", CELL_PLAIN},
        {0},
    };
    Users users;

    if (list_limit < 1 || list_limit == G_MAXINT)
        return fail(error, ERROR_INPUT, "--limit takes a count of 1 or more");
    if (!db_users_list(cli->db, cli->arena, list_after, list_limit + 1, &users, error))
        return false;
    json_t *rows = json_array();
    size_t shown = MIN(users.count, (size_t)list_limit);

    for (size_t i = 0; i < shown; i++)
        json_array_append_new(rows, user_json(&users.items[i]));
    output_table(cli, rows, columns, "No accounts. Add one with `tender user add`.");
    if (users.count > shown)
        output_warning("there are more; go on with --after %ld", users.items[shown - 1].account.id);
    return true;
}

static const GOptionEntry list_options[] = {
    {"limit", 0, 0, G_OPTION_ARG_INT, &list_limit, "the most accounts to show (1000)", "N"},
    {"after", 0, 0, G_OPTION_ARG_INT64, &list_after, "begin after this id", "ID"},
    {0},
};

COMMAND(user_list, .name = "user list", .arguments = "",
        .summary = "List accounts and their credit",
        .examples = "tender user list\ntender user list --after 1000 --json",
        .options = list_options, .needs_db = true, .run = user_list);
