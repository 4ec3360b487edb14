# model.bash - serve the scripted model under the providers' names, and those in MODEL_NAMES.

MODEL_ADDRESS=203.0.113.80
# shellcheck disable=SC2034
KEY=sk-the-real-key-0123456789
export WAIT_SECONDS=90

setup_file() {
	local name names=(api.openai.com api.anthropic.com api.groq.com generativelanguage.googleapis.com
		"${MODEL_NAMES[@]}")

	export MODEL=$BATS_FILE_TMPDIR/model
	mkdir "$MODEL"
	internet_start
	for name in "${names[@]}"; do
		internet_name "$name" $MODEL_ADDRESS
	done
	internet_serve $MODEL_ADDRESS 443 python3 "$BATS_TEST_DIRNAME/model.py" $MODEL_ADDRESS \
		"$(internet_certificate "${names[@]}")" "$MODEL"
	# Last, because conda's Node comes with an openssl that does not work from a copied folder.
	export PATH=$SOURCE_DIR/build/agents/node/bin:$SOURCE_DIR/build/agents/node_modules/.bin:$PATH
}

setup() {
	common_setup
	git init -q
	rm -f "$MODEL"/*
	touch "$MODEL/requests"
	echo 'env >seen.txt' >"$MODEL/command"
}

teardown() {
	local name

	for name in $(agenttop list -a -f plain); do
		agenttop screen "$name" || true
		agenttop net list "$name" || true
	done
	jq -c 'del(.body)' "$MODEL/requests"
	common_teardown
}

user_file() { mkdir -p "$(dirname "$HOME/$1")" && cat >"$HOME/$1"; }

model_received() { grep -qF -- "$1" "$MODEL/requests"; }

screen_shows() { wait_until prints "$2" agenttop screen "$1"; }

# script STEP...: adds JSON objects to the model's script. See model.py.
script() { printf '%s\n' "$@" >>"$MODEL/script"; }
