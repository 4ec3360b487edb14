# clipboard.bash - an X server for the file, whose clipboard real xclip fills.

display_start() {
	Xvfb -displayfd 5 -nolisten tcp -noreset -screen 0 64x64x8 5>"$BATS_FILE_TMPDIR/display" \
		&>/dev/null 3>&- 4>&- &
	disown
	wait_until grep -q . "$BATS_FILE_TMPDIR/display"
	DISPLAY=:$(<"$BATS_FILE_TMPDIR/display")
	export DISPLAY
}

# clipboard_set TYPE FILE
clipboard_set() {
	xclip -selection clipboard -target "$1" "$2" &>/dev/null 3>&- 4>&-
	wait_until clipboard_holds "$1" "$2"
}

clipboard_holds() { xclip -selection clipboard -out -target "$1" | cmp - "$2"; }

# make_picture FILE [SIDE]: a PNG of random pixels.
make_picture() {
	python3 - "$1" "${2:-16}" <<-'END'
		import os, struct, sys, zlib
		side = int(sys.argv[2])
		rows = b"".join(b"\0" + os.urandom(3 * side) for _ in range(side))
		parts = [b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0),
		         b"IDAT" + zlib.compress(rows), b"IEND"]
		with open(sys.argv[1], "wb") as file:
		    file.write(b"\x89PNG\r\n\x1a\n")
		    for part in parts:
		        file.write(struct.pack(">I", len(part) - 4) + part + struct.pack(">I", zlib.crc32(part)))
	END
}

# terminal_send BYTES: as the terminal would send them, in one write. Takes printf's escapes.
terminal_send() {
	printf '%b' "$1" | terminal load-buffer -
	terminal paste-buffer -dr
}

# terminal_drop TEXT: a bracketed paste.
terminal_drop() {
	printf %s "$1" | terminal load-buffer -
	terminal paste-buffer -dp
}
