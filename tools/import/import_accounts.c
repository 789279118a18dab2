/* Imports accounts, with their ids, keys, passwords, credit and preferences. */
#include "account/account.h"
#include "db/import.h"
#include "proto/old_text.h"
#include "proto/prefs_editor.h"
#include "proto/project_prefs.h"
#include "tools/cli/output.h"
#include "tools/import/import.h"

#define CPID_DIGITS 32
#define ANY_ADDRESS "anyone@example.org"

struct page {
    struct import *import;
    struct arena *arena;
    const GRegex *app_ids;
};

static void note(const struct page *page, const struct old_user *old, const char *what)
{
    report_name(page->import->report, NOTE_CHANGED, what, "account %ld", old->id);
}

/* What lies between the tags, or else all of it. */
static const char *inside(struct arena *arena, const char *text, const char *tag)
{
    const char *opening = arena_printf(arena, "<%s>", tag), *xml = old_text_xml(arena, text);
    const char *start = strstr(xml, opening),
               *end = g_strrstr(xml, arena_printf(arena, "</%s", tag));

    start = start ? start + strlen(opening) : xml;
    start += strspn(start, " \t\r\n");
    return arena_copy(arena, start, end && end >= start ? (size_t)(end - start) : strlen(start));
}

/* An app that is gone keeps a name, or a list of only such apps would come to mean all. */
static gboolean name_app(const GMatchInfo *match, GString *xml, void *import)
{
    g_autofree char *id = g_match_info_fetch(match, 1);
    const struct app *app = import_app(import, g_ascii_strtoll(id, NULL, 10));

    g_string_append_printf(xml, "<" PREFS_APP_TAG ">%s</" PREFS_APP_TAG ">", app ? app->name : id);
    return FALSE;
}

static bool are_usable(struct arena *arena, const char *xml)
{
    struct project_prefs prefs;
    Venues venues = {0};
    bool usable = strlen(xml) <= PREFS_MAX_BYTES &&
                  project_prefs_parse(arena, xml, "", &prefs, NULL) &&
                  project_prefs_venues(arena, xml, &venues, NULL);

    LIST_EACH (venue, venues)
        usable = usable && project_prefs_parse(arena, xml, *venue, &prefs, NULL);
    return usable;
}

static const char *project_prefs_of(const struct page *page, const struct old_user *old)
{
    if (!*old->project_prefs)
        return "";
    const char *xml = inside(page->arena, old->project_prefs, "project_preferences");

    xml = arena_own(
        page->arena,
        g_regex_replace_eval(page->app_ids, xml, -1, 0, 0, name_app, page->import, NULL), g_free);
    if (!are_usable(page->arena, xml)) {
        note(page, old, "accounts whose project preferences cannot be read, and are reset");
        return "";
    }
    if (strstr(xml, "<" PREFS_APP_TAG ">") &&
        (strstr(xml, "<allow_non_preferred_apps>1") || strstr(xml, "<allow_non_preferred_apps/>")))
        note(page, old, "accounts that get only their chosen apps, even when those have no work");
    return xml;
}

static void take_global_prefs(const struct page *page, const struct old_user *old,
                              struct account *account)
{
    account->global_prefs_xml = "";
    if (!*old->global_prefs)
        return;
    const char *xml = inside(page->arena, old->global_prefs, "global_preferences");
    const struct element *root = xml_file_parse(page->arena, span_of(xml), "", NULL);

    if (!root || strlen(xml) > PREFS_MAX_BYTES) {
        note(page, old, "accounts whose computing preferences cannot be read; clients keep theirs");
        return;
    }
    account->global_prefs_time = g_ascii_strtoll(old_child_text(root, "mod_time"), NULL, 10);
    account->global_prefs_xml = account->global_prefs_time > 0 ? xml : "";
}

/* One that cannot be kept is replaced by a new one. */
static bool take_secrets(const struct page *page, const struct old_user *old, struct user *user,
                         GError **error)
{
    struct account *account = &user->account;
    struct user fresh = {0};

    if ((!*old->authenticator || strlen(old->cross_project_id) != CPID_DIGITS) &&
        !account_draft(page->arena, ANY_ADDRESS, &fresh, error))
        return false;
    account->authenticator = *old->authenticator ? old->authenticator : fresh.account.authenticator;
    account->cross_project_id = strlen(old->cross_project_id) == CPID_DIGITS
                                    ? old->cross_project_id
                                    : fresh.account.cross_project_id;
    struct credentials credentials =
        password_credentials(page->arena, old->id, account->authenticator, old->passwd_hash);

    user->password = credentials.password;
    user->weak_key = credentials.weak_key;
    account->feed_token = credentials.feed_token;
    if (!*old->authenticator)
        note(page, old, "accounts that had no key, and get one");
    if (*old->passwd_hash && !*user->password)
        note(page, old, "accounts whose password is in an unknown form; their keys work");
    return true;
}

static bool convert(const struct page *page, const struct old_user *old, struct user *user_r,
                    GError **error)
{
    struct arena *arena = page->arena;
    const char *name = old_text_line(arena, old->name, USER_TEXT_MAX_BYTES);

    *user_r = (struct user){
        .email =
            account_tidy_email(arena, old_text_line(arena, old->email_addr, USER_TEXT_MAX_BYTES)),
        .listing = !old->may_export  ? LISTING_NONE
                   : old->show_hosts ? LISTING_ALL
                                     : LISTING_NO_HOSTS,
        .consent_time = old->terms_time,
        .account = {.id = old->id,
                    .name = *name ? name : arena_printf(arena, "volunteer %ld", old->id),
                    .create_time = old->create_time,
                    .credit = {old->total_credit, old->expavg_credit, (int64_t)old->expavg_time},
                    .prefs_xml = project_prefs_of(page, old),
                    .venue = account_check_venue(old->venue, NULL) ? old->venue : ""},
    };
    user_r->account.email_hash = password_md5(arena, user_r->email, "");
    if (!g_str_equal(user_r->account.name, old->name))
        note(page, old, "names that were empty, not UTF-8 or not one line");
    take_global_prefs(page, old, &user_r->account);
    return take_secrets(page, old, user_r, error);
}

/* The oldest account keeps an address. A password goes with it, since it is hashed with it. */
static bool part_addresses(const struct page *page, Users users, GError **error)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);

    if (!db_import_taken_addresses(page->import->cli->db, page->arena, users, taken, error))
        return false;
    LIST_EACH (user, users) {
        if (*user->email && g_hash_table_add(taken, (char *)user->email))
            continue;
        const char *address = arena_printf(page->arena, "%ld@moved.invalid", user->account.id);

        report_name(page->import->report, NOTE_CHANGED,
                    "accounts whose address is empty or an older one's; their keys work",
                    "%s is now %s", *user->email ? user->email : "no address", address);
        user->email = address;
        user->password = "";
    }
    return true;
}

static bool store_page(const struct page *page, OldUsers old_users, GError **error)
{
    Users users = {0};

    LIST_EACH (old, old_users)
        if (!convert(page, old, LIST_ADD(page->arena, users), error))
            return false;
    if (!part_addresses(page, users, error))
        return false;
    db_import_users(page->import->cli->db, users);
    report_count(page->import->report, NOTE_CARRIED, "accounts", (int64_t)users.count);
    return db_send(page->import->cli->db, error);
}

bool import_accounts(struct import *import, GError **error)
{
    g_autoptr(GRegex) app_ids = g_regex_new("<app_id>\\s*(\\d+)\\s*</app_id>", 0, 0, NULL);

    for (int64_t last_id = 0, done = 0;;) {
        g_autoptr(Arena) arena = arena_new();
        OldUsers users;

        if (!old_db_users(import->old, arena, last_id, &users, error))
            return false;
        if (users.count == 0)
            return true;
        if (!store_page(&(struct page){import, arena, app_ids}, users, error))
            return false;
        last_id = users.items[users.count - 1].id;
        output_progress("accounts", done += (int64_t)users.count, 0);
    }
}
