# eval.bats - test `eval`: results, errors, interpreters, tools, inputs and outputs.
load helpers

# evaluate STATUS [OPTION...]: runs the code on standard input.
evaluate() { run "-$1" --separate-stderr agenttop eval "${@:2}"; }
gives() { assert_json "$output" "$1" "$2"; }

# make_venv DIR: a real one, holding the module `marker`.
make_venv() {
	python3 -m venv --without-pip "$1"
	echo "name = '${1##*/}'" >"$(echo "$1"/lib/python*/site-packages)/marker.py"
}

@test "code runs as it was written, and its session is kept" {
	printf 'text = """a\n  b\n"""\nprint(text, end="")\n_set_result([__name__, 2**70])\n' >code.py
	evaluate 0 -n sum code.py
	gives '[.status, .stdout, .stderr, .exit_code, .error]' '["success","a\n  b\n","",0,null]'
	assert_output_has '"return_value":["__main__",1180591620717411303424]'
	wait_for_log sum '  b'
	run -1 agenttop start sum
	assert_output_has 'agenttop eval'
	evaluate 0 - <<<'import sys; sys.exit(0)'
}

@test "an exception has its traceback and line, even beside a json.py of the project's" {
	echo 'raise SystemExit("shadowed")' >json.py
	evaluate 1 <<<$'x = 1\n1/0'
	gives '[.status, .error]' '["error","ZeroDivisionError: division by zero"]'
	assert_matches "$(jq -r .traceback <<<"$output")" $'^Traceback[^\n]*\n[^\n]*main.py", line 2, [^\n]*\n    1/0'
}

@test "the error is the exception, despite its notes and PYTHONSAFEPATH" {
	evaluate 1 -e PYTHONSAFEPATH=1 --code 'e = KeyError(1); e.__notes__ = ["aside"]; raise e'
	gives .error 'KeyError: 1'
}

@test "blank, broken and overlong code is refused, and --validate refuses more" {
	evaluate 1 --code ' '
	gives '[.status, .error]' '["validation_failed","the code is empty"]'
	evaluate 1 <<<$'print(1)\nx = = 2'
	gives '[.status, .stdout, .error[:19]]' '["validation_failed","","line 2: SyntaxError"]'
	python3 -c 'print("#" + "é" * 99998)' >long.py
	evaluate 0 long.py
	echo >>long.py
	evaluate 1 long.py
	gives .error 'the code is longer than 100000 characters'

	printf '"import socket"\nfrom os import path\neval("1")\nif 0: path.rmtree\nopen("code.py")\n' >code.py
	evaluate 0 code.py
	evaluate 1 --validate code.py
	gives '.validation | [.is_valid, (.errors, .warnings | map(.[:6]))]' '[false,["line 2","line 3","line 4"],["line 5"]]'
}

@test "the interpreter is the environment's if that works, and never in strict mode" {
	make_venv ~/venv
	make_venv ~/conda
	make_venv .venv
	echo 'import marker; _set_result(marker.name)' >code.py
	VIRTUAL_ENV=~/venv CONDA_PREFIX=~/conda evaluate 0 code.py
	gives .return_value venv
	VIRTUAL_ENV=$PWD/.venv evaluate 0 --project-at /src code.py
	gives .return_value .venv
	VIRTUAL_ENV=~/venv PATH=~/venv/bin:$PATH evaluate 1 --mode strict code.py
	gives .error "ModuleNotFoundError: No module named 'marker'"

	mkdir -p ~/empty ~/broken/bin
	VIRTUAL_ENV=~/empty CONDA_PREFIX=~/conda evaluate 0 code.py
	gives .return_value conda
	for first in '#!/bin/sh' '#!/nonexistent'; do
		printf '%s\nexit 0\n' "$first" >~/broken/bin/python
		chmod +x ~/broken/bin/python
		VIRTUAL_ENV=~/broken evaluate 0 --code 'print(1)'
		gives '[.stdout, .interpreter, (.warnings | length)]' '["1\n","/usr/bin/python3",1]'
	done
	assert_equal "$(agenttop list -a -f plain | wc -l)" 6
}

@test "a venv's base is mounted, unless a session could have chosen it" {
	mkdir -p ~/base/bin ~/venv/bin .venv/bin
	cp /bin/true ~/base/bin/python3
	ln -s ~/base/bin/python3 ~/venv/bin/python
	ln -s ~/base/bin/python3 .venv/bin/python
	VIRTUAL_ENV=~/venv evaluate 0 --dry-run
	assert_output_has "$HOME/base/bin"
	VIRTUAL_ENV=$PWD/.venv evaluate 0 --dry-run
	refute_output_has "$HOME/base"
}

@test "the mode is trimmed and case-insensitive, and an unknown one warns" {
	touch here
	echo 'import os; _set_result(os.listdir())' >~/code.py
	agenttop config set eval.mode ' STRICT '
	evaluate 0 ~/code.py
	gives .return_value '[]'
	agenttop config set eval.mode loose
	run -0 agenttop eval ~/code.py
	assert_output_has '"return_value":["here"]'
	assert_output_has "'loose' is neither"
}

@test "both modes have no secrets, all the tools, and 50 calls" {
	export MY_API_KEY=1 GH_TOKEN=ghp_1
	cat >code.py <<-'END'
		import os
		from agenttop_tools import terminal, read_file, write_file, search_files, patch, web_extract
		errors = ["error" in read_file("/etc/hosts") for _ in range(51)]
		_set_result([errors.index(True), [name for name in os.environ if "KEY" in name or "TOKEN" in name]])
	END
	for mode in project strict; do
		evaluate 0 --mode $mode code.py
		gives '[.return_value, .tool_calls_made]' '[[50,[]],50]'
	done
	evaluate 0 --github --pass-env MY_API_KEY code.py
	gives '.return_value[1] | sort' '["GH_TOKEN","GITHUB_TOKEN","MY_API_KEY"]'
}

@test "the built-in tools act inside" {
	echo outside >~/outside
	evaluate 0 <<-END
		import http.server, threading
		from agenttop_tools import *
		write_file("d/a.html", "<title>T</title>\n<p>one</p>\n<script>x</script>\n")
		assert "error" in patch("d/a.html", "title", "x")
		assert patch("d/a.html", "one", "two") == {"replacements": 1}
		assert read_file("d/a.html", 2, 1) == {"content": "<p>two</p>\n", "total_lines": 3}
		assert [match["line"] for match in search_files("tw.")["matches"]] == [2]
		assert terminal("ls; exit 3", workdir="d") == {"output": "a.html\n", "exit_code": 3}
		assert terminal("sleep 9", timeout=0.05)["exit_code"] == 124
		assert "error" in read_file("$HOME/outside")
		server = http.server.HTTPServer(("127.0.0.1", 8000), http.server.SimpleHTTPRequestHandler)
		threading.Thread(target=server.handle_request).start()
		_set_result(web_extract(["http://127.0.0.1:8000/d/a.html"])["results"][0])
	END
	gives '.return_value | [.title, .content]' '["T","two"]'
}

@test "a host tool gets and gives JSON, and the list and the budget are enforced outside" {
	echo 'from agenttop_tools import *; _set_result([echo(a="$(id)"), bad(), again()])' >code.py
	evaluate 0 --tool echo=cat --tool 'bad=echo {' --tool 'again=agenttop eval --code pass' code.py
	gives '.return_value[0]' '{"a":"$(id)"}'
	assert_output_has 'is not JSON'
	assert_output_has 'cannot start another'

	cat >code.py <<-'END'
		import os
		for _ in range(3):
		    os.write(3, b"call note {}\n")
		    print(os.read(4, 999).decode(), end="")
	END
	evaluate 0 --tool "note=tee -a $HOME/notes" --tools terminal code.py
	assert_output_has 'the tool note is not allowed'
	refute test -e ~/notes
	evaluate 0 --tool "note=tee -a $HOME/notes" --max-tool-calls 2 code.py
	assert_equal "$(wc -l <~/notes)" 2
	evaluate 2 --tools nonesuch code.py
}

@test "however the code ends, the result is clear" {
	evaluate 1 --code '_set_result({1, 2})'
	gives .error 'TypeError: the result is not JSON serializable: set has no form in JSON'
	evaluate 1 --code 'import os; print("last"); os._exit(7)'
	gives '[.status, .exit_code, .stdout]' '["error",7,"last\n"]'
	evaluate 1 --code 'import ctypes; ctypes.string_at(0)'
	gives '[.exit_code, .error]' '[139,"the interpreter did not finish: killed by SIGSEGV"]'
	evaluate 1 --code 'import os; os.write(3, b"result 1,\"status\":\"success\"\n")'
	gives '[.status, .return_value]' '["error",null]'
	evaluate 1 --code 'import os; os.write(3, b"result " + b"1" * 9000000 + b"\n")'
	gives .error 'the code sent a message of over 4M'
}

@test "a timeout and a signal keep what was printed, and leave no process" {
	printf 'import os, time\nos.system("setsid sleep 801 &")\nprint("begun")\nwhile True: time.sleep(1)\n' >code.py
	# On a busy machine the time can be up before it has printed.
	times_out() { evaluate 124 --timeout 0.5 code.py && gives '[.status, .stdout]' '["timeout","begun\n"]'; }
	wait_until times_out
	refute has_process '^sleep 801'

	agenttop eval -n loop code.py >result 3>&- &
	wait_for_log loop begun
	wait_until has_process '^sleep 801'
	kill -TERM $!
	assert_exits 1 $!
	assert_json "$(<result)" '[.status, .stdout]' '["interrupted","begun\n"]'
	refute has_process '^sleep 801'
}

@test "long output keeps both ends, between characters and in bounded memory" {
	evaluate 0 --max-output 10 --code 'print("€" * 10 + "ab", end="")'
	gives '[.stdout, .truncated]' '["€\n[... 24 bytes left out ...]\n€ab",true]'
	[[ -n $SANITIZE ]] || ulimit -v 200000
	evaluate 0 --log-size 64K --code 'for _ in range(1000): print("x" * 999999)'
	assert_output_has '[... 999950000 bytes left out ...]'
}

@test "inputs are read-only, and a link in the project does not choose one" {
	mkdir a
	echo one >data
	echo two >a/data
	evaluate 1 --mode strict --input data --input a/data <<<$'print([open(p).read() for p in _input_files])\nopen(_input_files[0], "w")'
	gives '[.stdout, .error[:31]]' $'["[\'one\\\\n\', \'two\\\\n\']\\n","OSError: [Errno 30] Read-only f"]'
	echo outside >~/outside
	ln -s ~/outside link
	evaluate 0 --input ~/outside --code pass
	evaluate 2 --input link --code pass
	evaluate 2 --input absent --code pass
}

@test "only regular files of the formats come out, and never through a link or over a guard" {
	echo private >~/private
	mkdir out
	ln -s ~/private out/kept.csv
	echo mine >out/guarded.csv
	evaluate 0 --output-dir out --formats .CSV --protect out/guarded.csv <<-END
		import os
		os.chdir(_output_dir)
		os.mkdir("sub")
		for name in "kept.csv", "sub/deep.csv", "other.txt", "guarded.csv", ".dot.csv":
		    open(name, "w").write("made")
		os.symlink("$HOME/private", "link.csv")
		os.symlink("$HOME", "folder")
		os.mkfifo("fifo.csv")
	END
	gives .output_files "[\"$PWD/out/kept.csv\",\"$PWD/out/sub/deep.csv\"]"
	gives '.warnings | map(split("[ :]"; "")[1]) | join(" ")' '.dot.csv fifo.csv folder guarded.csv link.csv other.txt'
	assert_equal "$(cat out/kept.csv out/guarded.csv ~/private)" $'mademine\nprivate'
}

@test "a ROOT installation is mounted, with only its own path entries" {
	mkdir -p ~/root/{bin,lib}
	touch ~/root/bin/root-config
	echo 'import os; seen = [os.environ[name] for name in ("ROOT_BATCH", "PYTHONPATH")]' >~/root/lib/ROOT.py
	ROOTSYS=~/root PYTHONPATH=/elsewhere:$HOME/root/lib evaluate 0 --mode strict --code 'import ROOT; _set_result(ROOT.seen)'
	gives .return_value "[\"1\",\"$HOME/root/lib\"]"
}

@test "numpy and matplotlib read an input, and return a number and a PNG" {
	printf '1,2\n2,4\n3,9\n' >data.csv
	evaluate 0 --input data.csv <<-'END'
		import numpy, matplotlib.pyplot as plot
		x, y = numpy.loadtxt(_input_files[0], delimiter=",", unpack=True, dtype=int)
		plot.plot(x, y)
		plot.savefig(_output_dir + "/plot.png")
		_set_result(y.sum())
	END
	gives .return_value 15
	assert_equal "$(head -c 4 "$(jq -r '.output_files[0]' <<<"$output")" | tail -c 3)" PNG
}
