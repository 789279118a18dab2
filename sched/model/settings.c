#include "model/settings.h"

#include "base/layout.h"

static const char *place(struct arena *arena, const char *given, const char *url, const char *usual)
{
    return *given ? given : arena_printf(arena, "%s%s", url, usual);
}

struct project_urls settings_urls(struct arena *arena, const struct settings *settings)
{
    const char *url = settings->project.url;

    return (struct project_urls){place(arena, settings->project.scheduler_url, url, URL_SCHEDULER),
                                 place(arena, settings->project.upload_url, url, URL_UPLOAD),
                                 place(arena, settings->project.download_url, url, URL_DOWNLOAD)};
}
