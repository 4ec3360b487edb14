#compdef agenttop
# Completion of agenttop for zsh. To load it, after compinit: source <(agenttop completions zsh)

_agenttop() {
	local program=${${(Q)words[1]}/#\~\//$HOME/} line
	local -a answer offers

	whence -p -- $program >/dev/null || program=agenttop
	answer=("${(@f)$(command $program completions --offer -- \
		"${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")

	if [[ $answer[1] == command ]]; then
		compset -n $((answer[2] + 2))
		_normal
		return
	fi
	compset -p ${#answer[2]}
	case $answer[1] in
	files) _files ;;
	dirs) _files -/ ;;
	words)
		for line in "${(@)answer[3,-1]}"; do
			line=${${line%%$'\t'*}//:/\\:}:${line#*$'\t'}
			offers+=("${line%:}")
		done
		_describe -t values argument offers
		;;
	esac
}

if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
	_agenttop "$@"
else
	compdef _agenttop agenttop
fi
