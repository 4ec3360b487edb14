#compdef agenttop
# agenttop.zsh - zsh completion. Load it, after compinit: source <(agenttop completions zsh)

_agenttop() {
	local program=${${(Q)words[1]}/#\~\//$HOME/} line
	local -a result matches

	whence -p -- $program >/dev/null || program=agenttop
	result=("${(@f)$(command $program completions --offer -- \
		"${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")

	if [[ $result[1] == command ]]; then
		compset -n $((result[2] + 2))
		_normal
		return
	fi
	compset -p ${#result[2]}
	case $result[1] in
	files) _files ;;
	dirs) _files -/ ;;
	files-and-prefixes)
		compadd -S '' -- ${${result[3,-1]}%%$'\t'*}
		_files
		;;
	words)
		for line in "${(@)result[3,-1]}"; do
			line=${${line%%$'\t'*}//:/\\:}:${line#*$'\t'}
			matches+=("${line%:}")
		done
		_describe -t values argument matches
		;;
	esac
}

if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
	_agenttop "$@"
else
	compdef _agenttop agenttop
fi
