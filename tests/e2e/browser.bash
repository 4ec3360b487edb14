# browser.bash - a script as the host's browser, and servers for it to reach.

# browser_script [PREFIX...]: $BROWSER notes each address in ~/opened, and fetches into ~/fetched a
# loopback address, or the redirect_uri of another. PREFIX runs curl.
browser_script() {
	install /dev/stdin ~/browser <<-END
		#!/bin/bash
		echo "\$1" >>~/opened
		page=\${1##*redirect_uri=}
		page=\${page%%&*}
		printf -v page %b "\${page//%/\\\\x}"
		[[ \$page != http://localhost:* ]] || $* curl -gsS "\$page" >>~/fetched 2>&1 || true
	END
	touch ~/opened ~/fetched
	export BROWSER=~/browser
}

opened() { assert_equal "$(<~/opened)" "$1"; }
fetched() { assert_equal "$(<~/fetched)" "$1"; }

# write_server: `./serve PORT TEXT [once]` answers with TEXT, and returns as soon as it listens.
write_server() {
	install /dev/stdin serve <<-'END'
		#!/usr/bin/python3 -S
		import os, socket, sys
		server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
		if os.fork():
		    sys.exit()
		os.closerange(0, 3)
		while True:
		    client = server.accept()[0]
		    client.recv(4096)
		    client.sendall(b"HTTP/1.0 200 OK\r\n\r\n%s\n" % sys.argv[2].encode())
		    client.close()
		    if sys.argv[3:]:
		        break
	END
}

# shellcheck disable=SC2034
SIGN_IN='https://auth.openai.com/oauth/authorize?redirect_uri=http%3A%2F%2Flocalhost%3A1455%2Fcb&state=1'

asks() { session_is "$1" '[.attention[] | select(.kind == "url").text] | join(" ")' "$2"; }
