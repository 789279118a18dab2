/* The account page, and the form for what others see of an account. */
#include "base/layout.h"
#include "policy/credit.h"
#include "web/volunteer.h"

static const char *const listings[] = {
    [LISTING_ALL] = "My name, credit and hardware",
    [LISTING_NO_HOSTS] = "My name and credit",
    [LISTING_NONE] = "Nothing",
};

static void write_figure(struct web *web, double value, const char *label)
{
    markup(web, "<div class=\"stat\"><b>%s</b><span>%s</span></div>\n", phrase_count(value).text,
           label);
}

static void write_attaching(struct web *web, const struct user *user)
{
    const char *url = web->settings->project.url;

    markup(
        web,
        "<section class=\"card\"><h2>Add a computer</h2>\n"
        "<p>Install <a href=\"https://boinc.berkeley.edu/download.php\">BOINC</a>. In its "
        "Manager choose <b>Tools → Add project</b>, enter <code>%s</code>, and sign in as an "
        "existing user%s. Or, from a terminal:</p>\n<pre>boinccmd --project_attach %s %s</pre>\n",
        url, *user->password ? "" : " with your account key as the password", url,
        *user->weak_key ? user->weak_key : "ACCOUNT_KEY");
    if (*user->weak_key)
        markup(web, "<p class=\"quiet\">That is your weak key. It can run tasks but cannot open "
                    "your account, so it suits computers that you share.</p>\n");
    markup(web,
           "<details><summary>Show my account key</summary><pre>%s</pre>"
           "<p class=\"quiet\">It opens your account, as a password does. If someone else has it, "
           "<a href=\"account/key\">replace it</a>.</p></details>\n</section>\n",
           user->account.authenticator);
}

static void write_detail(struct web *web, const char *name, const char *value, const char *path)
{
    markup(web,
           "<dt>%s</dt><dd class=\"changeable\"><bdi>%s</bdi> "
           "<a href=\"%s\" aria-label=\"Change: %s\">Change</a></dd>\n",
           name, value, path, name);
}

static bool show_account(struct web *web, GError **error)
{
    struct user user;

    if (!volunteer_read(web, &user, error))
        return false;
    page_begin(web, "Your account");
    markup(web, "<div class=\"stats\">\n");
    write_figure(web, user.account.credit.total, "credit in all");
    write_figure(web, credit_average_at(user.account.credit, web->now), "credit a day, of late");
    write_figure(web, (double)user.hosts, user.hosts == 1 ? "computer" : "computers");
    markup(web, "</div>\n<div class=\"cards\">\n");
    write_attaching(web, &user);
    markup(web, "<section class=\"card\"><h2>Details</h2>\n<dl class=\"facts\">\n");
    write_detail(web, "Name", user.account.name, "account/profile");
    write_detail(web, "Email address", user.email, "account/email");
    write_detail(web, "Password", *user.password ? "Set" : "None yet", "account/password");
    if (web->settings->accounts.export_statistics)
        write_detail(web, "Published", listings[user.listing], "account/profile");
    html_fact(web, "Joined", "%.10s", phrase_time(user.account.create_time).text);
    html_fact(web, "Account ID", "%ld", user.account.id);
    markup(web, "</dl>\n<p><a href=\"account/delete\">Delete my account</a></p>\n"
                "</section>\n</div>\n");
    return true;
}

ROUTE(account, .path = URL_ACCOUNT, .get = show_account, .menu = "Account", .menu_order = 10);

static bool show_profile(struct web *web, GError **error)
{
    struct user user;

    if (!volunteer_read(web, &user, error))
        return false;
    page_begin(web, "What others see");
    markup(web, "<section class=\"card narrow\">\n");
    html_form(web, web->path);
    form_field(web, (struct form_field){"Name", "name", NULL, "nickname", user.account.name,
                                        "A nickname will do."});
    markup(web, "<fieldset><legend>What statistics sites may be given</legend>\n");
    for (size_t i = 0; i < G_N_ELEMENTS(listings); i++) {
        int64_t chosen = web->problem ? web_param_int(web, "listing") - 1 : user.listing;

        markup(web,
               "<label class=\"check\"><input type=\"radio\" name=\"listing\" value=\"%zu\"%s> "
               "%s</label>\n",
               i + 1, (int64_t)i == chosen ? " checked" : "", listings[i]);
    }
    markup(web, "</fieldset>\n");
    form_end(web, "Save");
    markup(web, "</section>\n");
    return true;
}

static bool edit_profile(struct user *user, void *context, GError **error)
{
    struct web *web = context;
    int64_t listing = web_param_int(web, "listing") - 1;

    if (listing < LISTING_ALL || listing > LISTING_NONE)
        return fail(error, ERROR_INPUT, "choose what may be published");
    user->listing = (enum listing)listing;
    return account_set_name(web->arena, user, web_param(web, "name"), error);
}

static bool save_profile(struct web *web, GError **error)
{
    return volunteer_edit(web, edit_profile, error) && form_saved(web, URL_ACCOUNT);
}

ROUTE(profile, .path = "account/profile", .get = show_profile, .post = save_profile);
