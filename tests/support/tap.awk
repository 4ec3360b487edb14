# tap.awk - judge the TAP output of one test file, for tests/run.

function fault(why) { failed++; shown = shown "    not ok: " why "\n" }

/^1\.\.[0-9]+/ { planned += substr($1, 4); next }
/^(not )?ok .*# (skip|SKIP)/ { skipped++; sub(/^not /, ""); shown = shown "    " $0 "\n"; next }
/^ok [0-9]/ { passed++; if (verbose) shown = shown "    " $0 "\n"; next }
/^not ok [0-9]/ { failed++ }
/^# (not )?ok - / { next }
/^# case / { last_case = ", at" substr($0, 2); next }
{ shown = shown "    " $0 "\n" }

END {
	ran = passed + failed + skipped
	if (!ran && !(filtered && !status))
		fault("no test ran (exit status " status last_case ")")
	else if (ran != planned)
		fault(ran " of " planned " tests ran (exit status " status ")")
	else if (status && !failed)
		fault("exit status " status)
	if (ENVIRON["REPORTS"] != "")
		fault("a sanitizer reported\n" ENVIRON["REPORTS"])
	printf "%-4s %-36s %3d tests %3d s\n%s", failed ? "FAIL" : "ok", file, ran, seconds, shown
	print passed + 0, failed + 0, skipped + 0 >>totals
}
