/* A real scheduler as the server of a replay. */
#pragma once

#include "tests/bench/http.h"
#include "tests/unit/replay.h"

/* The project has one app, "replay", with a version for each profile. Its plan class is
 * "cuda_PROFILE", and fits only hosts that give the profile as their CPU model. */
struct replay_project {
    struct server server;
    char **authenticators; /* hosts take them in turn; ends in NULL */
    int next_host;         /* its number, which sets it apart from all others */
};

struct replay_server replay_http_server(struct replay_project *project);
