# agenttop.fish - fish completion. Load it with: agenttop completions fish | source

function __agenttop_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l word (string unescape -- "$typed")
    set -l program (string replace -r '^~/' -- "$HOME/" $words[1])
    command -q -- $program; or set program agenttop
    command -q -- $program; or return
    set -e words[1]
    set -l result (command $program completions --offer -- $words "$word" 2>/dev/null)
    set -l kept "$result[2]"

    switch "$result[1]"
        case words
            string join \n -- $kept$result[3..]
        case files dirs files-and-prefixes
            # A command that has no completions gets fish's own, which are files.
            set -l rest (string sub -s (math 1 + (string length -- $kept)) -- "$typed")
            set -l paths (complete -C"__agenttop_paths $rest")
            test $result[1] != dirs; or set paths (string match -r -- '^[^\t]*/(?:\t.*)?$' $paths)
            string join \n -- $kept$paths $result[3..]
        case command
            test $kept -eq 0; or set -e words[1..$kept]
            complete -C(string join ' ' -- (string escape -- $words) "$typed")
    end
end

complete -c agenttop -e
complete -c agenttop -f -a '(__agenttop_complete)'
