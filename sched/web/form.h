/* The parts of a form. When a POST is refused, the route's GET handler runs again and the page says
 * why; each part then shows what was typed, passwords apart, in place of the value given here. */
#pragma once

#include "web/page.h"

struct form_field {
    const char *label, *name;
    const char *type;         /* of the <input>; NULL for text */
    const char *autocomplete; /* NULL for off */
    const char *value, *hint; /* may be NULL */
};

void form_field(struct web *web, struct form_field field);

/* It is ticked if web_has_param(web, name). */
void form_checkbox(struct web *web, const char *name, bool ticked, const char *label);

/* The field `new_password`, with its rule. */
void form_new_password(struct web *web, const char *label);

/* A button, and </form>. */
void form_end(struct web *web, const char *button);

/* Redirects to a page, which then says that the change is saved. Returns true. */
bool form_saved(struct web *web, const char *path);
