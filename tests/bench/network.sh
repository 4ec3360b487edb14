#!/usr/bin/env bash
# network.sh - compare the gateway with tinyproxy's CONNECT, using the same client and echo server,
# and a connection that it inspects with direct TLS.
source "$SOURCE_DIR/tests/bench/helpers.bash"

cp "$(command -v echo-static)" .
./echo-static serve 127.0.0.1 7007 &
printf '%s\n' 'Listen 127.0.0.1' 'Port 3128' 'LogLevel Critical' 'MaxClients 1000' >/tmp/proxy.conf
tinyproxy -d -c /tmp/proxy.conf &>/dev/null &
until TUNNEL=3128 ./echo-static ping 127.0.0.1 7007 &>/dev/null; do sleep 0.05; done

# 192.0.2.1 stands for the server inside; neither side waits for a resolver.
agenttop run -d -n bench --tcp-map 192.0.2.1=127.0.0.1:7007 -- sleep infinity >/dev/null
ours() { agenttop exec bench -- ./echo-static "$1" 192.0.2.1 7007 "$2"; }
theirs() { TUNNEL=3128 ./echo-static "$1" 127.0.0.1 7007 "$2"; }
ours ping 1 >/dev/null

compare 'relayed, each way' MiB/s 'ours stream 256' tinyproxy 'theirs stream 256' '>=1'
compare 'connection and first echo' us 'ours ping 300' tinyproxy 'theirs ping 300' '<=1'
agenttop stop -f bench >/dev/null

openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=bench.test \
	-addext subjectAltName=DNS:bench.test -keyout /tmp/key.pem -out /tmp/ca.pem 2>/dev/null
cat /tmp/{key,ca}.pem >/tmp/server.pem
logging-server /dev/null 127.0.0.1 8443 /tmp/server.pem &
CURL=(curl -sSf -o /dev/null -w '%{speed_download}\n' https://bench.test/download/512)
mib() { awk '{ print $1 / 1048576 }'; }
inspected() { agenttop exec bench-tls -- "${CURL[@]}" | mib; }
direct() { "${CURL[@]}" --cacert /tmp/ca.pem --connect-to ::127.0.0.1:8443 | mib; }
until direct &>/dev/null; do sleep 0.05; done

SSL_CERT_FILE=/tmp/ca.pem agenttop run -d -n bench-tls --tcp-map bench.test=127.0.0.1:8443 \
	--http-rule 'allow GET bench.test/download/*' -- sleep infinity >/dev/null
compare 'inspected download' MiB/s inspected 'direct TLS' direct '>=0.5'
agenttop stop -f bench-tls >/dev/null
