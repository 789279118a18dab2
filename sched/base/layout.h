/* Where things are, in a project's folder and under its URL. Services run with the project's
 * folder as their working directory, so for them `dir` is ".". */
#pragma once

#define PATH_SETTINGS "tender.conf"
/* Its name during a restore or an import, so that one that was cut off cannot be used. */
#define PATH_WAITING_SETTINGS "tender.conf.unfinished"
#define PATH_PLAN_CLASSES "plan_class_spec.xml"
#define PATH_SIGN_PRIVATE "keys/code_sign_private"
#define PATH_SIGN_PUBLIC "keys/code_sign_public"
#define PATH_UPLOAD_SECRET "keys/upload_secret"
#define PATH_DOWNLOAD "download"
#define PATH_UPLOAD "upload"
#define PATH_RESULTS "results"
#define PATH_STATISTICS "stats"
#define PATH_TERMS "terms_of_use.txt"
#define PATH_LOG "log"
#define PATH_RUN "run"

/* The copy of the settings that `tender up` or `tender reload` last checked. Services read only
 * this one, so a half-edited tender.conf cannot stop them. */
#define PATH_APPLIED_SETTINGS "run/tender.conf"
#define PATH_WINDOW "run/window"
#define PATH_COUNTERS "run/counters"
#define PATH_DB_SOCKET "run/mariadb.sock"
#define PATH_SCHEDULER_SOCKET "run/scheduler.sock"
#define PATH_UPLOAD_SOCKET "run/upload.sock"
#define PATH_WEB_SOCKET "run/web.sock"
#define PATH_FEEDER_BELL "run/feeder.bell"
#define PATH_LIFECYCLE_BELL "run/lifecycle.bell"

#define URL_SCHEDULER "cgi"
#define URL_UPLOAD "file_upload_handler"
#define URL_DOWNLOAD "download/"
#define URL_NOTICES "notices.php"
#define URL_ACCOUNT "account"
#define URL_HOSTS "hosts/"

/* A file that was installed with this program, such as ("bin", "tender-feeder") or
 * ("share/tender", "sql"). The caller frees the result. */
char *layout_installed(const char *folder, const char *name);
