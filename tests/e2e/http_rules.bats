# http_rules.bats - test --http-rule and --own-keys-only, against servers that log what they receive.
# shellcheck disable=SC2016 # the session's shell expands these
load network

setup_file() {
	internet_start
	internet_web 203.0.113.1 api.test
	internet_web 203.0.113.2 other.test
	internet_serve 203.0.113.1 8443 logging-server "$INTERNET/203.0.113.1.log" 203.0.113.1 8443 \
		"$(internet_certificate api.test)"
	internet_serve 203.0.113.1 8080 logging-server "$INTERNET/203.0.113.1.log" 203.0.113.1 8080
	internet_serve 203.0.113.1 7 echo-static serve 203.0.113.1 7
}

setup() {
	common_setup
	export API_KEY=real-value
	truncate -s 0 "$INTERNET/203.0.113.1.log"
	cp "$(command -v echo-static)" .
}

seen() { sed -n 's| HTTP/1.1 from.*||p' "$INTERNET/203.0.113.1.log" | paste -sd,; }
held() { agenttop net list s -f json | jq -c 'map(select(.verdict == "pending") | [.method, .path])'; }

# answers STATUS CURL-ARGUMENT...: $API_KEY in an argument is the session's.
answers() {
	assert_equal "$(inside bash -c 'curl -s --path-as-is -o /dev/null -w "%{http_code}" "${@//\$API_KEY/$API_KEY}"' - "${@:2}")" "$1" ||
		fail "for: ${*:2}"
}

@test "the first rule that matches decides, and an allow rule refuses the rest of its host" {
	start --network-allow api.test,other.test --http-rule 'deny * api.test/pub/secret*' \
		--http-rule 'allow GET api.test/pub/*' --http-rule 'deny DELETE other.test'
	answers 200 https://api.test/pub/a?q=/secret
	answers 403 https://api.test/pub/secret
	answers 403 -d x https://api.test/pub/a
	answers 403 https://api.test/else
	answers 200 -d x https://other.test/
	answers 403 -X DELETE https://other.test/
	assert_equal "$(seen)" 'GET /pub/a?q=/secret'
	run -0 inside curl -s https://api.test/pub/a https://api.test/pub/secret
	assert_output "ok agenttop: refused GET api.test/pub/secret: the rule 'deny * api.test/pub/secret*' denies it"
	row_is api.test '[.verdict, .count, .method, .path]' '["denied",2,"GET","/pub/secret"]'
}

@test "paths are normalised, and ambiguous ones and overrides are refused" {
	user_settings <<<'{"network": {"http_rules": ["deny GET api.test/admin/*"]}}'
	start --network-allow api.test,other.test
	for path in /x/../admin/a //admin/./a /%61dmin/a /ADMIN/a /admin /admin%2fa '/admin;x/a' /x/%2e%2e/admin/a; do
		answers 403 "https://api.test$path"
		answers 200 "https://other.test$path"
	done
	answers 403 -d x -H 'X-HTTP-Method-Override: GET' https://api.test/admin/a
	answers 403 -I https://api.test/admin/a
	answers 200 https://api.test/admin/..//pub/a%20b
	answers 200 https://api.test/@types%2fnode
	assert_equal "$(seen)" 'GET /pub/a%20b,GET /@types%2fnode'
}

@test "a rule holds on every port of its host, through a map, and after net allow" {
	options=(--network-allow 'api.test:8443,api.test:8080,api.test:7' --tcp-map api.test:9=203.0.113.1:8080)
	run -0 sandboxed "${options[@]}" -- ./echo-static ping api.test 7
	start "${options[@]}" --http-rule 'deny POST api.test/*'
	agenttop net allow s api.test
	for url in https://api.test{,:8443}/ http://api.test{,:8080,:9}/; do
		answers 200 "$url"
		answers 403 -d x "$url"
	done
	refute inside ./echo-static ping api.test 7
	refute_contains "$(seen)" POST
}

@test "ask holds each request, and a release sends its body and its secret" {
	head -c 10M /dev/urandom >body
	start --secret API_KEY@api.test --http-rule 'ask PUT api.test/upload'
	inside sh -c 'curl -sS -H "Key: $API_KEY" -T body https://api.test/upload -T body https://api.test/upload' >out 3>&- &
	client=$!
	wait_until prints '[["PUT","/upload"]]' held
	answers 200 https://api.test/
	assert_equal "$(seen)" 'GET /'
	run -0 agenttop net allow s api.test --once
	assert_output 's: released PUT api.test/upload'
	wait_until prints '[["PUT","/upload"]]' held
	agenttop net deny s api.test --once
	wait "$client"
	assert_equal "$(<out)" "$(sha1sum <body | cut -c-40)agenttop: refused PUT api.test/upload: the user refused it"
	assert_equal "$(seen) $(grep -c "^Key: $API_KEY" "$INTERNET/203.0.113.1.log")" 'GET /,PUT /upload 1'
}

@test "the rules of the user, the project and the options all hold, and none lifts another" {
	user_settings <<<'{"network": {"http_rules": ["deny GET api.test/user", "allow GET api.test/*"]}}'
	echo '{"network": {"http_rules": ["deny GET api.test/project"]}}' >.agenttop.json
	start --trust-local --network-allow api.test --http-rule 'deny GET api.test/option' --http-rule 'allow * api.test'
	for path in user project option; do
		answers 403 "https://api.test/$path"
	done
	answers 403 -d x https://api.test/else
	answers 200 https://api.test/else
	session_is s '.policy.agent_sandbox_policy.network.http_rules | length' 5
}

@test "the 17th held request is refused, and a release that cannot be sent is listed as failed" {
	start --network-allow api.test --http-rule 'ask * api.test'
	inside curl -s -Z --parallel-immediate 'https://api.test/[1-16]' >/dev/null 3>&- &
	client=$!
	count_held() { held | jq length; }
	wait_until prints 16 count_held
	run -0 inside curl -s https://api.test/17
	assert_output_has 'too many requests are held'
	inside pkill -KILL curl
	refute wait "$client"
	wait_until prints '[]' held

	truncate -s 100M body
	inside curl -s --limit-rate 1M -T body https://api.test/upload 3>&- &
	client=$!
	wait_until prints '[["PUT","/upload"]]' held
	agenttop net allow s api.test --once
	inside pkill -KILL curl
	refute wait "$client"
	wait_until prints 'was released, but failed: PUT api.test/upload' agenttop net list s
	assert_contains "$(agenttop events s)" request_failed
}

@test "only a host with a rule is inspected, and a bad or useless rule is reported" {
	issuer='curl -sv https://$0/ 2>&1 | grep -c "issuer: CN=Test CA"'
	start --network-allow api.test,other.test --http-rule 'deny POST api.test/*'
	run -1 inside sh -c "$issuer" api.test
	run -0 inside sh -c "$issuer" other.test

	run -0 sandboxed --http-rule 'allow GET api.test/*' -- true
	assert_output_has 'an HTTP rule does not allow its host'
	for rule in 'permit GET api.test/' 'deny api.test/' 'deny GET https://api.test/' 'deny GET api.test/?a'; do
		run -2 sandboxed --http-rule "$rule" -- true
		assert_output_has "bad HTTP rule '$rule'"
	done
	run -2 sandboxed --host-port 3000 --http-rule 'deny * localhost:3000/*' -- true
	assert_output_has 'the loopback does not go through the gateway'
	run -0 sandboxed --http-rule 'deny POST api.test/' --http-rule 'deny PSOT api.test' --own-keys-only -- true
	assert_output_has 'a path is not a prefix'
	assert_output_has 'PSOT is no method'
	assert_output_has 'left out --own-keys-only: it checks the hosts that have a secret'
	run -2 sandboxed --network host --http-rule 'deny * api.test' -- true
}

@test "--own-keys-only refuses another credential at a secret's host, and only there" {
	others=(-HAuthorization:'Bearer theirs' -HX-Api-Key:theirs -ume:theirs -bsession=theirs)
	options=(--secret API_KEY@api.test --network-allow 'other.test,api.test:8443')
	start "${options[@]}"
	answers 200 "${others[@]}" https://api.test/?api_key=theirs
	agenttop rm --force s

	user_settings <<<'{"network": {"own_keys_only": true}}'
	start "${options[@]}"
	truncate -s 0 "$INTERNET/203.0.113.1.log"
	for other in "${others[@]}"; do
		answers 403 "$other" -H 'Key: $API_KEY' https://api.test/
	done
	answers 403 https://api.test/?api_key=theirs
	answers 403 "${others[0]}" http://api.test/
	answers 403 "${others[0]}" https://api.test:8443/
	assert_equal "$(seen)" ''
	answers 200 -H 'Authorization: Bearer $API_KEY' https://api.test/
	answers 200 -u 'me:$API_KEY' https://api.test/
	answers 200 https://api.test/
	answers 200 "${others[@]}" https://other.test/

	rm ~/.config/agenttop/config.json
	run -0 sandboxed "${options[@]}" --own-keys-only -- curl -s "${others[1]}" https://api.test/
	assert_output_has 'its X-Api-Key is not one of your secrets, and this session runs with --own-keys-only'
}
