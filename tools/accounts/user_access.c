/* tender user password, admin, ban, unban and delete. */
#include "account/account.h"
#include "account/erase.h"
#include "base/clock.h"
#include "tools/accounts/user.h"
#include "tools/cli/output.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* 20 of these 32 make 100 bits. None is easily taken for another. */
#define PASSWORD_LETTERS "abcdefghijkmnpqrstuvwxyz23456789"
#define PASSWORD_LENGTH 20

static gboolean ask, new_key, keep_password, demote, confirmed;

static const char *invent_password(const struct cli *cli)
{
    size_t length =
        (size_t)MAX(PASSWORD_LENGTH, cli->catalog->settings.accounts.min_password_length);
    char *password = arena_alloc(cli->arena, length + 1);

    for (size_t i = 0; i < length; i++)
        password[i] = PASSWORD_LETTERS[arc4random_uniform(sizeof PASSWORD_LETTERS - 1)];
    return password;
}

/* From a terminal it is typed twice, unseen. Otherwise it is the first line of standard input. */
static bool ask_password(const struct cli *cli, const char **password_r, GError **error)
{
    char line[1024] = "";

    if (!isatty(STDIN_FILENO)) {
        const char *text = text_skip_byte_order_mark(fgets(line, sizeof line, stdin) ? line : "");

        *password_r = arena_copy(cli->arena, text, strcspn(text, "\r\n"));
        return true;
    }
    g_autofree char *first = g_strdup(getpass("New password: "));

    *password_r = arena_text(cli->arena, first ? first : "");
    return g_strcmp0(first, getpass("Once more: ")) == 0 ||
           fail(error, ERROR_INPUT, "the two differ; nothing has changed");
}

/* Sets *invented_r to a password that the admin has yet to be shown, or NULL. */
static bool choose_password(const struct cli *cli, const struct user *user,
                            struct access_change *change, const char **invented_r, GError **error)
{
    const char *password = *invented_r = ask ? NULL : invent_password(cli);

    if ((ask && !ask_password(cli, &password, error)) ||
        !password_check_new(&cli->catalog->settings, password, error))
        return false;
    change->passwd_hash = password_client_hash(cli->arena, password, user->email);
    return true;
}

static bool apply(const struct cli *cli, struct user *user, struct access_change change,
                  GError **error)
{
    return account_change(cli->db, cli->arena, user->account.id, change, user, error);
}

static void report(const struct cli *cli, const struct user *user, const char *invented,
                   const char *outcome)
{
    json_t *object = user_json_with_keys(user);

    if (invented)
        json_object_set_new(object, "password", json_string(invented));
    output_line(cli, object, "%s %s%s%s", user->email, outcome, invented ? "\nPassword: " : "",
                invented ? invented : "");
}

static bool user_password(struct cli *cli, GError **error)
{
    struct access_change change = {.new_key = new_key};
    const char *invented;
    struct user user;

    if (!user_named(cli, cli->args[0], &user, error) ||
        !choose_password(cli, &user, &change, &invented, error) ||
        !apply(cli, &user, change, error))
        return false;
    report(cli, &user, invented,
           new_key ? "has a new password and key. All its computers must attach again."
                   : "has a new password. Computers that use its weak key must attach again.");
    return true;
}

#define ASK_OPTION                                                                                 \
    {                                                                                              \
        "ask", 0, 0, G_OPTION_ARG_NONE, &ask,                                                      \
            "read the password from the terminal or standard input", NULL                          \
    }

static const GOptionEntry password_options[] = {
    ASK_OPTION,
    {"new-key", 0, 0, G_OPTION_ARG_NONE, &new_key, "replace the account key too, if it has leaked",
     NULL},
    {0},
};

COMMAND(user_password, .name = "user password", .arguments = "EMAIL|ID", .min_args = 1,
        .max_args = 1, .summary = "Reset an account's password",
        .details = "It makes one up and prints it, unless --ask is given. The account's sessions "
                   "end, and its weak key changes.",
        .examples = "tender user password ann@example.org\n"
                    "tender user password ann@example.org --ask --new-key",
        .options = password_options, .needs_db = true, .run = user_password);

/* An account that is still to be made has the id 0. */
static bool find_or_draft(const struct cli *cli, struct user *user_r, GError **error)
{
    const char *email = account_tidy_email(cli->arena, cli->args[0]);

    if (keep_password || !strchr(email, '@'))
        return user_named(cli, email, user_r, error);
    return db_user_read(cli->db, cli->arena, email, 0, user_r, error) &&
           (user_r->account.id || account_draft(cli->arena, email, user_r, error));
}

static bool change_named(const struct cli *cli, struct access_change change, const char *outcome,
                         GError **error)
{
    struct user user;

    if (!user_named(cli, cli->args[0], &user, error) || !apply(cli, &user, change, error))
        return false;
    cli_announce(cli);
    output_line(cli, user_json(&user), "%s %s", user.email, outcome);
    return true;
}

/* Addresses are not verified, so a stranger may have signed up with this one: hence a password. */
static bool user_admin(struct cli *cli, GError **error)
{
    struct access_change change = {.make_admin = true};
    const char *invented = NULL;
    struct user user;

    if (demote)
        return change_named(cli, (struct access_change){.unmake_admin = true}, "is not an admin.",
                            error);
    if (!find_or_draft(cli, &user, error))
        return false;
    bool has_password = *user.password && (keep_password || user.admin);

    if (((ask || !has_password) && !choose_password(cli, &user, &change, &invented, error)) ||
        (!user.account.id && !account_create(cli->db, cli->arena, &user, NULL, error)) ||
        !apply(cli, &user, change, error))
        return false;
    report(cli, &user, invented,
           arena_printf(cli->arena, "is an admin, and can sign in at %ssign-in",
                        cli->catalog->settings.project.url));
    return true;
}

static const GOptionEntry admin_options[] = {
    ASK_OPTION,
    {"keep-password", 0, 0, G_OPTION_ARG_NONE, &keep_password,
     "for an account whose owner you know", NULL},
    {"revoke", 0, 0, G_OPTION_ARG_NONE, &demote, "make it an ordinary account again", NULL},
    {0},
};

COMMAND(user_admin, .name = "user admin", .arguments = "EMAIL|ID", .min_args = 1, .max_args = 1,
        .summary = "Let an account into the admins' pages",
        .details = "It makes the account if there is none. A new admin gets a new password, as "
                   "with `tender user password`, since anyone can sign up with any address.",
        .examples = "tender user admin me@example.org\ntender user admin 12 --revoke",
        .options = admin_options, .needs_db = true, .run = user_admin);

static bool user_ban(struct cli *cli, GError **error)
{
    return change_named(cli, (struct access_change){.ban = true},
                        "is banned, and its tasks go to others.", error);
}

COMMAND(user_ban, .name = "user ban", .arguments = "EMAIL|ID", .min_args = 1, .max_args = 1,
        .summary = "Shut an account out",
        .details = "It can no longer sign in, get tasks or report them. Its credit is kept.",
        .examples = "tender user ban 12", .needs_db = true, .run = user_ban);

static bool user_unban(struct cli *cli, GError **error)
{
    return change_named(cli, (struct access_change){.unban = true}, "is not banned.", error);
}

COMMAND(user_unban, .name = "user unban", .arguments = "EMAIL|ID", .min_args = 1, .max_args = 1,
        .summary = "Let a banned account back in", .examples = "tender user unban 12",
        .needs_db = true, .run = user_unban);

static bool user_delete(struct cli *cli, GError **error)
{
    struct user user;

    if (!user_named(cli, cli->args[0], &user, error))
        return false;
    if (!confirmed)
        return fail(
            error, ERROR_INPUT,
            "this would delete %s for good, with its hosts (%ld) and credit (%.0f); add --yes",
            user.email, user.hosts, user.account.credit.total);
    if (!account_delete(cli->db, user.account.id, error) ||
        !erase_sweep(cli->db, (struct deletion){user.account.id, clock_now()}, error))
        return false;
    cli_announce(cli);
    output_line(cli, user_json(&user), "Deleted %s.", user.email);
    return true;
}

static const GOptionEntry delete_options[] = {
    {"yes", 0, 0, G_OPTION_ARG_NONE, &confirmed, "do it; this cannot be undone", NULL},
    {0},
};

COMMAND(user_delete, .name = "user delete", .arguments = "EMAIL|ID", .min_args = 1, .max_args = 1,
        .summary = "Delete an account and its personal data",
        .details = "Its tasks go to others. The results that it returned still count.",
        .examples = "tender user delete ann@example.org --yes", .options = delete_options,
        .needs_db = true, .run = user_delete);
