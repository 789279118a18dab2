/* Reads job templates in upstream's format. Strings go in arena. Empty text is a template with no
 * files. An error names the line and the cause. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "model/template.h"

bool template_parse_input(struct arena *arena, struct span text, struct input_template *input_r,
                          GError **error);
bool template_parse_output(struct arena *arena, struct span text, struct output_template *output_r,
                           GError **error);

/* Appends text that template_parse_input reads as the same template. */
void template_write_input(GString *xml, const struct input_template *input);
