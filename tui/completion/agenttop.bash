# agenttop.bash - bash completion. Load it with: source <(agenttop completions bash)

# Sets `words` to the line up to the cursor, without quotes, and `indices` to their positions in
# COMP_WORDS, which bash also splits at = and :.
_agenttop_split() {
	local line=${COMP_LINE:0:COMP_POINT} i piece rest

	for ((i = 0; i <= COMP_CWORD; i++)); do
		rest=${line#"${line%%[![:space:]]*}"}
		piece=${COMP_WORDS[i]}
		((i < COMP_CWORD)) || piece=$rest
		if ((i == 0)) || [[ $rest != "$line" ]]; then
			words+=('') indices+=("$i")
		fi
		words[-1]+=${piece//[\"\'\\]/}
		line=${rest:${#piece}}
	done
}

_agenttop() {
	local program=${1/#\~\//$HOME/} words=() indices=() result line word head

	COMPREPLY=()
	_agenttop_split
	type -P -- "$program" >/dev/null || program=agenttop
	mapfile -t result < <(command "$program" completions --offer -- "${words[@]:1}" 2>/dev/null)

	case ${result[0]-} in
	files) compopt -o default ;;
	dirs) compopt -o dirnames ;;
	files-and-prefixes)
		compopt -o default
		if ((${#result[@]} > 2)); then
			compopt -o nospace
			mapfile -t COMPREPLY < <(compgen -f -- "$2")
			COMPREPLY+=("${result[@]:2}")
			COMPREPLY=("${COMPREPLY[@]%%$'\t'*}")
		fi
		;;
	command)
		if declare -F _command_offset >/dev/null; then
			_command_offset "${indices[result[1] + 1]}"
		elif ((result[1] + 2 == ${#words[@]})); then
			compopt -o filenames
			mapfile -t COMPREPLY < <(compgen -c -- "$2")
		else
			compopt -o default
		fi
		;;
	words)
		# Readline replaces only $2, the part after the last = or :.
		head=${words[-1]%"${2//[\"\'\\]/}"}
		for line in "${result[@]:2}"; do
			word=${result[1]}${line%%$'\t'*}
			COMPREPLY+=("${word:${#head}}")
		done
		;;
	esac
}

complete -F _agenttop agenttop
