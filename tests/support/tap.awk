# tap.awk - print the result of one test file from its TAP output, and append its totals.
#
# Each failure is also appended to the file `failures`, if that is set, in one line.

function list_failure(what) { if (failures) print "FAIL " file ": " what >>failures }

function add_failure(why) {
	failed++
	details = details "    not ok: " why "\n"
	sub(/\n.*/, "", why)
	list_failure(why)
}

/^1\.\.[0-9]+/ { planned += substr($1, 4); next }
/^(not )?ok .*# (skip|SKIP)/ { skipped++; sub(/^not /, ""); details = details "    " $0 "\n"; next }
/^ok [0-9]/ { passed++; if (verbose) details = details "    " $0 "\n"; next }
/^not ok [0-9]/ { failed++; list_failure(substr($0, 8)) }
/^# (not )?ok - / { next }
/^# case / { last_case = ", at" substr($0, 2); next }
{ details = details "    " $0 "\n" }

END {
	ran = passed + failed + skipped
	if (!ran && !(filtered && !status))
		add_failure("no test ran (exit status " status last_case ")")
	else if (ran != planned)
		add_failure(ran " of " planned " tests ran (exit status " status ")")
	else if (status && !failed)
		add_failure("exit status " status)
	if (ENVIRON["REPORTS"] != "")
		add_failure("a sanitizer reported\n" ENVIRON["REPORTS"])
	printf "%-4s %-36s %3d tests %3d s\n%s", failed ? "FAIL" : "ok", file, ran, seconds, details
	print passed + 0, failed + 0, skipped + 0 >>totals
}
