#include "web/volunteer.h"

#include "web/limit.h"

bool volunteer_read(struct web *web, struct user *user_r, GError **error)
{
    return db_user_read(web->db, web->arena, "", web->visitor.id, user_r, error) &&
           (user_r->account.id || fail(error, ERROR_INPUT, "the account has been deleted"));
}

bool volunteer_edit(struct web *web, bool (*edit)(struct user *user, void *web, GError **error),
                    GError **error)
{
    struct user user;

    return account_change(web->db, web->arena, web->visitor.id,
                          (struct access_change){.edit = edit, .context = web}, &user, error);
}

bool volunteer_check_password(struct web *web, const char *email, struct user *user_r,
                              GError **error)
{
    const char *hash = password_client_hash(web->arena, web_param(web, "password"), email);

    return limit_sign_in(web, email, hash, user_r, error);
}

static void add_venue(struct arena *arena, Venues *venues, const char *venue)
{
    LIST_EACH (known, *venues)
        if (g_str_equal(*known, venue))
            return;
    if (*venue)
        *LIST_ADD(arena, *venues) = venue;
}

bool volunteer_venues(struct web *web, const struct user *user, Venues *venues_r, GError **error)
{
    Venues own = {0};

    *venues_r = (Venues){0};
    add_venue(web->arena, venues_r, "home");
    add_venue(web->arena, venues_r, "school");
    add_venue(web->arena, venues_r, "work");
    add_venue(web->arena, venues_r, user->account.venue);
    if (!project_prefs_venues(web->arena, user->account.prefs_xml, &own, error))
        return false;
    LIST_EACH (venue, own)
        add_venue(web->arena, venues_r, *venue);
    return true;
}

void volunteer_venue_choice(struct web *web, const char *label, const char *none, Venues venues,
                            const char *chosen)
{
    bool listed = !*chosen;

    markup(web, "<select name=\"venue\" aria-label=\"%s\"><option value=\"\">%s</option>", label,
           none);
    LIST_EACH (venue, venues) {
        listed |= g_str_equal(*venue, chosen);
        markup(web, "<option%s>%s</option>", g_str_equal(*venue, chosen) ? " selected" : "",
               *venue);
    }
    if (!listed)
        markup(web, "<option selected>%s</option>", chosen);
    markup(web, "</select>\n");
}
