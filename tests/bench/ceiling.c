/* The benchmark's ceiling: four FastCGI processes that read a request and answer a fixed 3 KB.
 * Usage: ceiling SOCKET. The children end with the parent. */
#include <fcgiapp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define PROCESSES 4
#define REPLY_BYTES 3072
/* Hosts echo the key, so their requests are as long as those that a real server gets. */
#define KEY_BYTES 526
#define REPLY_START "<scheduler_reply>\n<code_sign_key>\n"
#define REPLY_MIDDLE "\n</code_sign_key>\n"
#define REPLY_END "</scheduler_reply>\n"

static void serve(int listener)
{
    static char body[65536];
    char reply[REPLY_BYTES + 1];
    int padding = REPLY_BYTES - KEY_BYTES - (int)strlen(REPLY_START REPLY_MIDDLE REPLY_END);
    FCGX_Request request;

    snprintf(reply, sizeof reply, REPLY_START "%0*d" REPLY_MIDDLE "%*s" REPLY_END, KEY_BYTES, 0,
             padding, "");
    FCGX_InitRequest(&request, listener, 0);
    while (FCGX_Accept_r(&request) >= 0) {
        while (FCGX_GetStr(body, sizeof body, request.in) == sizeof body)
            continue;
        FCGX_FPrintF(request.out, "Content-Type: text/xml\r\nContent-Length: %d\r\n\r\n%s",
                     REPLY_BYTES, reply);
        FCGX_Finish_r(&request);
    }
}

int main(int argc, char **argv)
{
    int listener = argc == 2 && FCGX_Init() == 0 ? FCGX_OpenSocket(argv[1], 1024) : -1;

    if (listener < 0) {
        fputs("usage: ceiling SOCKET\n", stderr);
        return 2;
    }
    for (int i = 1; i < PROCESSES; i++) {
        if (fork() == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            break;
        }
    }
    serve(listener);
    return 1;
}
