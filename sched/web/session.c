#include "web/session.h"

#include "account/account.h"
#include "base/secret.h"
#include "proto/address.h"

#define SESSION_SECONDS (30 * DAY)
#define TOKEN_BYTES 33 /* a multiple of 3, so that base64 needs no padding */

static bool is_secure(const struct web *web)
{
    return g_str_has_prefix(web->settings->project.url, "https:");
}

/* With a prefix, browsers take it from no plain HTTP answer, and with the first from no other host
 * of the domain. */
static const char *cookie_name(const struct web *web)
{
    if (!is_secure(web))
        return "tender";
    return g_str_equal(address_url_path(web->settings->project.url), "/") ? "__Host-tender"
                                                                          : "__Secure-tender";
}

static void set_cookie(struct web *web, const char *value)
{
    web->cookie = value;
    web_header(web, "Set-Cookie: %s=%s; Path=%s; Max-Age=%d; HttpOnly; SameSite=Lax%s",
               cookie_name(web), value, address_url_path(web->settings->project.url),
               *value ? SESSION_SECONDS : 0, is_secure(web) ? "; Secure" : "");
}

static const char *read_cookie(const struct web *web)
{
    g_auto(GStrv) cookies = g_strsplit(web_variable(web, "HTTP_COOKIE"), ";", -1);
    const char *start = arena_printf(web->arena, "%s=", cookie_name(web));

    for (char **cookie = cookies; *cookie; cookie++)
        if (g_str_has_prefix(g_strstrip(*cookie), start))
            return arena_text(web->arena, *cookie + strlen(start));
    return "";
}

static const char *new_token(const struct web *web)
{
    unsigned char bytes[TOKEN_BYTES];

    arc4random_buf(bytes, sizeof bytes);
    return arena_own(web->arena, g_base64_encode(bytes, sizeof bytes), g_free);
}

bool session_resume(struct web *web, GError **error)
{
    web->cookie = read_cookie(web);
    return !*web->cookie ||
           db_session_find(web->db, web->arena, web->cookie, web->now, &web->visitor, error);
}

struct entry {
    struct web *web;
    const struct user *checked;
    const char *token;
};

/* Under the account's lock, so that a change of password either sees this session or stops it. */
static bool store_session(struct db *db, void *context, GError **error)
{
    const struct entry *entry = context;
    const struct web *web = entry->web;
    const struct user *checked = entry->checked;
    struct user user;

    return db_user_find(db, web->arena, "", checked->account.id, &user, error) &&
           account_check_unchanged(&user, checked, error) &&
           db_session_end(db, web->cookie, error) &&
           db_session_start(db, entry->token, user.account.id, web->now, web->now + SESSION_SECONDS,
                            error);
}

bool session_start(struct web *web, const struct user *user, GError **error)
{
    struct entry entry = {web, user, new_token(web)};

    if (!db_transact(web->db, store_session, &entry, error))
        return false;
    set_cookie(web, entry.token);
    return true;
}

bool session_end(struct web *web, GError **error)
{
    if (!db_session_end(web->db, web->cookie, error))
        return false;
    set_cookie(web, "");
    web->visitor = (struct visitor){0};
    return true;
}

bool session_ask_to_sign_in(struct web *web, bool come_back)
{
    const char *query = web_variable(web, "QUERY_STRING");
    g_autofree char *here = g_uri_escape_string(
        arena_printf(web->arena, "%s%s%s", web->path, *query ? "?" : "", query), "/", false);

    return web_redirect(web,
                        come_back ? arena_printf(web->arena, "sign-in?next=%s", here) : "sign-in");
}

const char *session_form_token(struct web *web)
{
    if (!web->cookie || !*web->cookie)
        set_cookie(web, new_token(web));
    return arena_own(web->arena,
                     g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)web->cookie,
                                               strlen(web->cookie), FORM_TOKEN_FIELD, -1),
                     g_free);
}

bool session_made_form(struct web *web)
{
    const char *given = web_param(web, FORM_TOKEN_FIELD);

    /* A neighbour in the domain might have planted a cookie whose token it knows. */
    if (!*web->cookie || g_str_has_suffix(web_variable(web, "HTTP_SEC_FETCH_SITE"), "-site"))
        return false;
    return secret_equal(given, session_form_token(web));
}
