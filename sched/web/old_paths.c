/* Addresses that BOINC Manager opens, or that volunteers have kept from an upstream server. */
#include "base/layout.h"
#include "web/web.h"

static const struct old_path {
    const char *path, *target;
    const char *host_target; /* if set, it is followed by the number in ?hostid= */
} old_paths[] = {
    {"index.php", "", NULL},
    {"join.php", "", NULL},
    {"signup.php", "sign-up", NULL},
    {"create_account_form.php", "sign-up", NULL},
    {"login_form.php", "sign-in", NULL},
    {"get_passwd.php", "sign-in/key", NULL},
    {"home.php", URL_ACCOUNT, NULL},
    {"weak_auth.php", URL_ACCOUNT, NULL},
    {"edit_user_info_form.php", "account/profile", NULL},
    {"edit_email_form.php", "account/email", NULL},
    {"edit_passwd_form.php", "account/password", NULL},
    {"delete_account_request.php", "account/delete", NULL},
    {"prefs.php", "preferences", NULL},
    {"hosts_user.php", "hosts", NULL},
    {"show_host_detail.php", "hosts", URL_HOSTS},
    {"results.php", "tasks", "tasks?host="},
};

static struct route routes[G_N_ELEMENTS(old_paths)];

static bool lead_on(struct web *web, GError **error G_GNUC_UNUSED)
{
    const struct old_path *old = &old_paths[web->route - routes];
    int64_t host_id = web_param_int(web, "hostid");

    return web_redirect(web, old->host_target && host_id
                                 ? arena_printf(web->arena, "%s%ld", old->host_target, host_id)
                                 : old->target);
}

__attribute__((constructor)) static void register_all(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(old_paths); i++) {
        routes[i] = (struct route){.path = old_paths[i].path, .call = lead_on, .without_db = true};
        route_register(&routes[i]);
    }
}
