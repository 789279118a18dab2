#include "web/form.h"

void form_field(struct web *web, struct form_field field)
{
    const char *type = field.type ? field.type : "text";
    const char *value = web->problem ? web_param(web, field.name) : field.value;

    if (!value || (web->problem && g_str_equal(type, "password")))
        value = "";
    markup(web,
           "<label class=\"field\">%s <input name=\"%s\" type=\"%s\" autocomplete=\"%s\" "
           "value=\"%s\" spellcheck=\"false\" required",
           field.label, field.name, g_str_equal(type, "email") ? "text" : type,
           field.autocomplete ? field.autocomplete : "off", value);
    /* Browsers would refuse or recode addresses with letters outside ASCII. */
    if (g_str_equal(type, "email"))
        markup(web, " inputmode=\"email\" autocapitalize=\"none\"");
    markup(web, "><small>%s</small></label>\n", field.hint ? field.hint : "");
}

void form_checkbox(struct web *web, const char *name, bool ticked, const char *label)
{
    markup(web, "<label class=\"check\"><input type=\"checkbox\" name=\"%s\"%s> %s</label>\n", name,
           (web->problem ? web_has_param(web, name) : ticked) ? " checked" : "", label);
}

void form_new_password(struct web *web, const char *label)
{
    form_field(web, (struct form_field){
                        label, "new_password", "password", "new-password",
                        .hint = arena_printf(web->arena, "At least %d characters.",
                                             web->settings->accounts.min_password_length)});
}

void form_end(struct web *web, const char *button)
{
    markup(web, "<button>%s</button></form>\n", button);
}

bool form_saved(struct web *web, const char *path)
{
    return web_redirect(
        web, arena_printf(web->arena, "%s%c" SAVED_PARAM, path, strchr(path, '?') ? '&' : '?'));
}
