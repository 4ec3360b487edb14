# spending.bash - a stand-in for Claude Code that records calls. Load it after helpers.
# shellcheck disable=SC2016 # the stand-in expands its own variables

# The stand-in runs $DO, or else waits. Inside, `spend CENTS [MODEL]` records a call. For the model
# "cent", an output token costs a cent, its other tokens are free, and it fills a tenth of the context.
spending_setup() {
	mkdir -p ~/bin ~/.config/agenttop
	echo '{"cent": {"input": 0, "output": 10000, "context": 6000}}' >~/.config/agenttop/prices.json
	install /dev/stdin ~/bin/claude <<-'END'
		#!/bin/sh
		folder=~/.claude/projects/$(pwd | tr -c 'A-Za-z0-9\n' -)
		mkdir -p "$folder"
		echo "$folder/$2.jsonl" >/tmp/conversation
		[ ! -t 1 ] || printf '\033]7501;state=working\a'
		eval "${DO:-exec sleep infinity}"
	END
	install /dev/stdin ~/bin/spend <<-'END'
		#!/bin/sh
		until [ -s /tmp/conversation ]; do sleep 0.01; done
		file=$(cat /tmp/conversation) id=$(cat /proc/sys/kernel/random/uuid)
		used='"input_tokens":100,"cache_read_input_tokens":200,"cache_creation_input_tokens":300'
		message='"id":"'$id'","role":"assistant","content":[],"model":"'${2:-cent}'"'
		echo '{"type":"assistant","uuid":"'$id'","sessionId":"'$(basename "$file" .jsonl)'",' \
			'"timestamp":"'$(date -u +%FT%T.%3NZ)'",' \
			'"message":{'$message',"usage":{'$used',"output_tokens":'$1'}}}' >>"$file"
	END
	PATH=~/bin:$PATH
}

# spends SESSION CENTS [MODEL]: returns once it is counted.
spends() {
	local before

	before=$(session_field "$1" '.usage.output_tokens // 0')
	agenttop exec "$1" -- spend "${@:2}"
	wait_until session_is "$1" .usage.output_tokens $((before + $2))
}

budget_items() { session_field "$1" '[.attention[] | select(.kind == "budget").text] | join("|")'; }

is_held() { session_is "$1" '[.state, .state_source]' '["blocked","budget"]'; }
is_not_held() { [[ $(session_field "$1" .state_source) != budget ]]; }
