/* The places in a project's folder that only starting and stopping it need. */
#pragma once

#define PATH_CERTIFICATE "run/tls.pem"
#define PATH_DATABASE "db"
#define PATH_HTML "html"
#define PATH_KEYS "keys"
#define PATH_MASTER_TEMPLATE "html/index.html"
#define PATH_MASTER_PAGE "run/index.html"
#define PATH_MARIADB_CONF "run/mariadb.cnf"
#define PATH_NGINX_CONF "run/nginx.conf"
#define PATH_NGINX_SOCKET "run/nginx.sock"

#define PATH_SERVING "run/serving"           /* exists from `tender up` until `tender down` */
#define PATH_GUEST_LOCK "run/guest.lock"     /* shared by the commands that use the database */
#define PATH_CONTROL_LOCK "run/control.lock" /* held to start, stop or reload; taken second */
