#!/bin/sh
# Run by tests/package/run in a clean Debian under systemd. It follows the manual, with a
# CA of its own in place of certbot.
set -eu
exec > /root/log 2>&1
cd /root
export HOME=/root DEBIAN_FRONTEND=noninteractive
name=project.example
dir=/var/lib/tender/demo
trap '[ $? = 0 ] || { journalctl -n 40 --no-pager; tail -n 20 $dir/log/* client/log; }' EXIT

step() {
    echo "-- $* (at $(($(date +%s) - began)) s)"
}

apt_get() {
    apt-get -y -qq --no-install-recommends "$@" > apt.log 2>&1 || { cat apt.log; false; }
}

certificate() {
    file=$1
    shift
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 90 \
        -keyout "$file.key" -out "$file.crt" "$@" 2> /dev/null
}

finish_job() {
    echo "{\"name\": \"$1\", \"args\": \"--seconds 1\", \"inputs\": [\"/root/input\"]}" |
        tender -C $dir submit sim --fpops 1e10 --memory 64M -
    (cd client && boinccmd --project "https://$name/" update) 2> /dev/null || true
    timeout 300 sh -c "until grep -qrs HELLO $dir/results/$1; do sleep 1; done"
}

began=$(date +%s)
step install
if [ "$1" = deb ]; then
    apt_get install ./tender.deb logrotate
else
    # shellcheck disable=SC2046
    apt_get install git $(cat needed)
    git clone --quiet file:///root/tender.git clone
    make -s -C clone -j"$(nproc)" install > /dev/null
    rm -rf clone tender.git
    systemctl daemon-reload
fi
systemd-analyze verify --man=no tender@demo.service

step start
echo "127.0.0.1 $name" >> /etc/hosts
systemctl disable --quiet --now nginx
tender init $dir --url "https://$name/" --set scheduler.min_interval=1 \
    --set web.tls_certificate=/etc/ssl/private/site.crt --set web.tls_key=/etc/ssl/private/site.key
systemctl enable --quiet --now tender@demo
certificate ca -subj /CN=ca
certificate /etc/ssl/private/site -subj /CN=$name -CA ca.crt -CAkey ca.key \
    -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:$name
cp ca.crt /usr/local/share/ca-certificates/
update-ca-certificates > /dev/null
systemctl reload tender@demo
systemd-analyze security tender@demo | tail -n 1

step a job
echo hello > input
echo '<input_template><file_info/><workunit><file_ref><open_name>in</open_name></file_ref>
</workunit></input_template>' > in.xml
echo '<output_template><file_info><name><OUTFILE_0/></name><max_nbytes>1e6</max_nbytes></file_info>
<result><file_ref><file_name><OUTFILE_0/></file_name><open_name>out</open_name></file_ref></result>
</output_template>' > out.xml
tender -C $dir app add sim --input-template in.xml --output-template out.xml
tender -C $dir version add sim 1.00 "$(uname -m | sed 's/x86_64/&-pc/; s/aarch64/&-unknown/')-linux-gnu" app
key=$(tender -C $dir user add someone@$name --json | sed -n 's/.*"authenticator": "\([^"]*\)".*/\1/p')
mkdir client
echo '<cc_config><options><dont_contact_ref_site>1</dont_contact_ref_site>
<report_results_immediately>1</report_results_immediately></options></cc_config>' > client/cc_config.xml
echo '<global_preferences><run_if_user_active>1</run_if_user_active>
<suspend_cpu_usage>0</suspend_cpu_usage><disk_min_free_gb>0.1</disk_min_free_gb>
<disk_max_used_pct>100</disk_max_used_pct></global_preferences>' > client/global_prefs_override.xml
boinc --dir client --no_info_fetch --skip_cpu_benchmarks --no_priority_change \
    --attach_project "https://$name/" "$key" > client/log 2>&1 &
finish_job first
tender -C $dir doctor
tender -C $dir audit

step a validator that the unit hides
cp /bin/true /tmp/validator
tender -C $dir app add hidden --validator /tmp/validator 2>&1 | grep hides
tender -C $dir app add seen --validator /bin/true

step rotation
logrotate -f /etc/logrotate.d/tender
test -s $dir/log/requests.log.1

step a supervisor that dies
main=$(systemctl show -P MainPID tender@demo)
kill -KILL "$(cat $dir/run/supervisor.pid)"
timeout 120 sh -c "until [ \$(systemctl show -P NRestarts tender@demo) = 1 ] &&
    systemctl -q is-active tender@demo; do sleep 1; done"
[ "$(systemctl show -P MainPID tender@demo)" != "$main" ]

step down and up
tender -C $dir down
tender -C $dir up
grep -q tender@demo "/proc/$(cat $dir/run/scheduler.pid)/cgroup"

if [ "$1" = deb ]; then
    step upgrade
    scheduler=$(cat $dir/run/scheduler.pid)
    apt_get install --reinstall ./tender.deb
    [ "$(cat $dir/run/scheduler.pid)" != "$scheduler" ]
    grep -q tender@demo "/proc/$(cat $dir/run/scheduler.pid)/cgroup"

    step behind the nginx of Debian
    sed -i -e '/^tls_/d' -e 's/^#listen =/listen = 127.0.0.1:8080/' \
        -e 's/^#proxy =/proxy = 127.0.0.1/' $dir/tender.conf
    systemctl restart tender@demo
    tender -C $dir site --certificate /etc/ssl/private/site.crt --key /etc/ssl/private/site.key \
        > /etc/nginx/conf.d/demo.conf
    systemctl start nginx
    finish_job second
    tender -C $dir doctor

    step purge
    apt_get purge tender
    [ ! -e /usr/bin/tender ] && [ ! -e $dir/run/mariadb.pid ] || exit 1
    test -s $dir/keys/code_sign_private -a -d $dir/db/tender
fi
step end
echo passed
