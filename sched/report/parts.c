#include "report/parts.h"

#include "supervisor/part.h"

json_t *parts_json(const char *dir, const struct settings *settings, bool *up_r)
{
    json_t *parts = json_object();

    *up_r = true;
    for (enum part part = 0; part < PART_SUPERVISOR; part++) {
        if (part_is_wanted(part, settings)) {
            bool runs = part_pid(dir, part) > 0;

            json_object_set_new(parts, part_name(part), json_boolean(runs));
            *up_r = *up_r && runs;
        }
    }
    return parts;
}
