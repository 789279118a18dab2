/* The page of project preferences: the default set, one for each venue, and the account's venue. */
#include "proto/prefs_editor.h"
#include "web/volunteer.h"

#define DEFAULT_SHARE "100"

static const struct resource {
    const char *field, *label;
    size_t offset; /* of the flag that turns it off */
} resources[] = {
    {"cpu", "The CPU", offsetof(struct project_prefs, no_cpu)},
    {"nvidia", "NVIDIA GPUs", offsetof(struct project_prefs, no_gpu[GPU_NVIDIA])},
    {"amd", "AMD GPUs", offsetof(struct project_prefs, no_gpu[GPU_AMD])},
    {"intel", "Intel GPUs", offsetof(struct project_prefs, no_gpu[GPU_INTEL])},
    {"apple", "Apple GPUs", offsetof(struct project_prefs, no_gpu[GPU_APPLE])},
    {"other", "Other GPUs and coprocessors", offsetof(struct project_prefs, no_gpu[GPU_OTHER])},
};

static bool *turned_off(struct project_prefs *prefs, const struct resource *resource)
{
    return (bool *)((char *)prefs + resource->offset);
}

static const char *path_for(const struct web *web, const char *venue)
{
    g_autofree char *escaped = g_uri_escape_string(venue, NULL, false);

    return *venue ? arena_printf(web->arena, "preferences?venue=%s", escaped) : "preferences";
}

static bool has_venue(Venues venues, const char *venue)
{
    LIST_EACH (other, venues)
        if (g_str_equal(*other, venue))
            return true;
    return false;
}

static const char *app_field(const struct web *web, const struct app *app)
{
    return arena_printf(web->arena, "app_%ld", app->id);
}

static const char *share_in(const struct project_prefs *prefs, const char *otherwise)
{
    LIST_EACH (value, prefs->values)
        if (g_str_equal(value->tag, PREFS_SHARE_TAG))
            return value->value;
    return otherwise;
}

static void write_tabs(struct web *web, Venues venues, const char *venue)
{
    markup(web, "<nav class=\"tabs\" aria-label=\"Venues\">\n");
    html_tab(web, "preferences", "Default", !*venue);
    LIST_EACH (other, venues)
        html_tab(web, path_for(web, *other), *other, g_str_equal(*other, venue));
    markup(web, "</nav>\n");
}

static void write_choices(struct web *web, struct project_prefs *prefs)
{
    markup(web, "<div class=\"columns\"><fieldset><legend>Send tasks for</legend>\n");
    for (size_t i = 0; i < G_N_ELEMENTS(resources); i++)
        form_checkbox(web, resources[i].field, !*turned_off(prefs, &resources[i]),
                      resources[i].label);
    markup(web, "</fieldset>\n<fieldset><legend>Apps</legend>\n");
    LIST_EACH (app, web->catalog->apps)
        form_checkbox(web, app_field(web, app), prefs_want_app(prefs, app->name), app->title);
    markup(web,
           "<input type=\"hidden\" name=\"apps_shown\" value=\"%zu\">\n<p><small>%s</small></p>\n",
           web->catalog->apps.count,
           prefs->apps.count ? "New apps are left out until you tick them."
                             : "While all are ticked, new apps are sent too.");
    form_checkbox(web, "beta", prefs->allow_beta, "Send test versions, which may fail");
    markup(web, "</fieldset></div>\n");
}

static bool write_set(struct web *web, const char *xml, const char *venue, GError **error)
{
    struct project_prefs defaults, prefs;
    Venues with_sets = {0};

    if (!project_prefs_parse(web->arena, xml, "", &defaults, error) ||
        !project_prefs_parse(web->arena, xml, venue, &prefs, error) ||
        !project_prefs_venues(web->arena, xml, &with_sets, error))
        return false;
    markup(web, "<section class=\"card\">\n");
    if (*venue && !has_venue(with_sets, venue))
        markup(web,
               "<p class=\"note\">Computers at “%s” follow your default preferences until you "
               "save a set here.</p>\n",
               venue);
    html_form(web, path_for(web, venue));
    form_field(web, (struct form_field){
                        "Resource share", "share",
                        .value = share_in(&prefs, share_in(&defaults, DEFAULT_SHARE)),
                        .hint = "This project's weight among your BOINC projects. At 0, it runs "
                                "only when the others have no work."});
    write_choices(web, &prefs);
    markup(web, "<p class=\"row\"><button>Save</button>\n");
    if (has_venue(with_sets, venue))
        markup(web, "<button class=\"second\" name=\"remove\" formnovalidate>"
                    "Follow the defaults again</button>\n");
    markup(web, "</p></form>\n<p class=\"quiet\">A computer learns of a change when it next calls "
                "the project, or when you press <b>Update</b> in BOINC Manager.</p>\n</section>\n");
    return true;
}

static void write_account_venue(struct web *web, const struct user *user, Venues venues)
{
    markup(web, "<section class=\"card\"><h2>Venues</h2>\n<p>A venue is a group of computers with "
                "preferences of their own. Place each in <a href=\"hosts\">your list of "
                "computers</a>. Those that you have not placed are at:</p>\n<div class=\"row\">");
    html_form(web, "preferences/venue");
    volunteer_venue_choice(web, "Venue of other computers", "no venue", venues,
                           user->account.venue);
    markup(web, "<button class=\"second\">Set</button></form></div>\n</section>\n");
}

static bool show_preferences(struct web *web, GError **error)
{
    const char *venue = web_param(web, "venue");
    struct user user;
    Venues venues;

    if (!volunteer_read(web, &user, error) || !volunteer_venues(web, &user, &venues, error))
        return false;
    if (*venue && !has_venue(venues, venue))
        return page_not_found(web);
    page_begin(web, "Preferences");
    write_tabs(web, venues, venue);
    if (!write_set(web, user.account.prefs_xml, venue, error))
        return false;
    write_account_venue(web, &user, venues);
    return true;
}

/* An app that was added after the form was made keeps its standing. */
static bool is_ticked(const struct web *web, const struct project_prefs *old, const struct app *app)
{
    return app - web->catalog->apps.items < web_param_int(web, "apps_shown")
               ? web_has_param(web, app_field(web, app))
               : prefs_want_app(old, app->name);
}

static bool edit_apps(struct web *web, struct prefs_editor *editor, const struct project_prefs *old,
                      GError **error)
{
    size_t ticked = 0;
    bool changed = false;

    LIST_EACH (app, web->catalog->apps) {
        ticked += is_ticked(web, old, app);
        changed |= is_ticked(web, old, app) != prefs_want_app(old, app->name);
    }
    if (!changed)
        return true;
    if (!ticked)
        return fail(error, ERROR_INPUT,
                    "tick at least one app; to get no tasks, untick the CPU and GPUs");
    prefs_set(editor, PREFS_APP_TAG, "");
    LIST_EACH (app, web->catalog->apps)
        if (ticked < web->catalog->apps.count && is_ticked(web, old, app))
            prefs_add(editor, PREFS_APP_TAG, app->name);
    return true;
}

static bool edit_set(struct web *web, struct prefs_editor *editor, const struct project_prefs *old,
                     GError **error)
{
    struct project_prefs wanted = {0};

    if (!prefs_set_resource_share(editor,
                                  g_strstrip(arena_text(web->arena, web_param(web, "share")))))
        return fail(error, ERROR_INPUT,
                    "the resource share is a number from 0 to %.0f, such as 100 or 0.5",
                    PREFS_MAX_RESOURCE_SHARE);
    for (size_t i = 0; i < G_N_ELEMENTS(resources); i++)
        *turned_off(&wanted, &resources[i]) = !web_has_param(web, resources[i].field);
    prefs_set_resources(editor, &wanted);
    prefs_set(editor, PREFS_BETA_TAG, web_has_param(web, "beta") ? "1" : "");
    return edit_apps(web, editor, old, error);
}

static bool edit_preferences(struct user *user, void *context, GError **error)
{
    struct web *web = context;
    const char *venue = web_param(web, "venue");
    struct prefs_editor *editor = prefs_editor_new(web->arena, user->account.prefs_xml, error);
    struct project_prefs old;
    Venues venues;

    if (!editor || !volunteer_venues(web, user, &venues, error) ||
        !project_prefs_parse(web->arena, user->account.prefs_xml, venue, &old, error))
        return false;
    if (*venue && !has_venue(venues, venue))
        return fail(error, ERROR_INPUT, "there is no such venue");
    prefs_choose_venue(editor, venue);
    if (web_has_param(web, "remove"))
        prefs_remove_venue(editor, venue);
    else if (!edit_set(web, editor, &old, error))
        return false;
    return (user->account.prefs_xml = prefs_editor_text(editor, error));
}

static bool save_preferences(struct web *web, GError **error)
{
    const char *venue = web_has_param(web, "remove") ? "" : web_param(web, "venue");

    return volunteer_edit(web, edit_preferences, error) && form_saved(web, path_for(web, venue));
}

ROUTE(preferences, .path = "preferences", .get = show_preferences, .post = save_preferences,
      .menu = "Preferences", .menu_order = 40);

static bool edit_venue(struct user *user, void *web, GError **error)
{
    user->account.venue = web_param(web, "venue");
    return account_check_venue(user->account.venue, error);
}

static bool save_venue(struct web *web, GError **error)
{
    return volunteer_edit(web, edit_venue, error) && form_saved(web, "preferences");
}

ROUTE(account_venue, .path = "preferences/venue", .post = save_venue);
