# review.bash - for `capture.sh --review`: one agent's work, in the middle of its review.
# shellcheck disable=SC2016 # variables expand inside the session

make_project() {
	git config --global user.name Ada
	git config --global user.email ada@example.org
	mkdir -p ~/api/{docs,src/text,tests}
	cd ~/api || return
	printf '# Changelog\n\n## Unreleased\n\n- Reject revoked tokens.\n' >CHANGELOG.md
	printf '\0old' >docs/wrapped.png
	printf 'def pad(text, columns):\n    return text.ljust(columns)\n' >src/text/util.py
	cat >src/text/wrap.py <<-'END'
		"""Wrap text for a terminal."""
		import re

		WORD = re.compile(r"\S+\s*")


		def width(text):
		    return len(text)


		def words(text):
		    """Each word, with the blanks that follow it."""
		    return WORD.findall(text)


		def wrap(text, columns=80):
		    lines, line = [], ""
		    for word in words(text):
		        if len(line) + len(word) > columns:
		            lines.append(line)
		            line = ""
		        line += word
		    return lines + [line]
	END
	git init -q && git add . && git commit -qm 'Add the API'
	scripted-agent --profile claude
}

start_sessions() {
	agenttop agent claude -d -n wrap --clone --prompt 'fix the wrap bug' -e 'DO=
		echo "- Count wide characters as two columns." >>CHANGELOG.md
		printf "\0new" >docs/wrapped.png
		mv src/text/util.py src/text/padding.py
		sed -i -e "s/^import re/&, unicodedata/" \
			-e "s/return len(text)/return sum(1 + (unicodedata.east_asian_width(c) in \"WF\") for c in text)/" \
			-e "s/len(line) + len(word)/width(line) + width(word.rstrip())/" \
			-e "s/append(line)/append(line.rstrip())/" src/text/wrap.py
		mkdir -p tests
		printf "from text.wrap import width\n\n\ndef test_wide():\n    assert width(chr(0x65E5)) == 2\n" >tests/test_wrap.py
		state done'
	agenttop wait wrap --for idle
}

# Only the first shot writes the review, which the session keeps.
settle() {
	[[ -z ${reviewed:-} ]] || return 0
	reviewed=1
	terminal send-keys 5 5
	wait_for_screen 'test_wrap.py'
	terminal send-keys v v v '}' Space / 'width(line' Enter / Enter '\;'
	terminal send-keys -l 'A word that is wider than the terminal makes an empty line. Add a test.'
	terminal send-keys Enter
	wait_for_screen '1 comment'
}
