package main

import (
	"fmt"
	"strings"
)

func bash(all []option) string {
	var cases, names []string
	for _, o := range all {
		names = append(names, o.names()...)
		var action string
		switch {
		case o.value == "":
			continue
		case o.value == "DIR":
			action = "compopt -o dirnames"
		case o.choices != nil:
			action = "words=" + quote(strings.Join(o.choices, " "))
		}
		cases = append(cases, fmt.Sprintf("\t%s) %s ;;\n", strings.Join(o.names(), "|"), action))
	}
	return fmt.Sprintf(`_cell() {
	local word=$2 flag=$3 words=
	[[ $flag == = ]] && flag=${COMP_WORDS[COMP_CWORD-2]}
	case $flag in
%s	*) words=%s ;;
	esac
	COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -F _cell cell
`, strings.Join(cases, ""), quote(strings.Join(names, " ")))
}

func zsh(all []option) string {
	escape := strings.NewReplacer(`\`, `\\`, `[`, `\[`, `]`, `\]`, `:`, `\:`)
	lines := []string{"#compdef cell\n_arguments -s"}
	for _, o := range all {
		for _, name := range o.names() {
			var value string
			switch {
			case o.value == "DIR":
				value = ":DIR:_files -/"
			case o.choices != nil:
				value = ":" + o.value + ":(" + strings.Join(o.choices, " ") + ")"
			case o.value != "":
				value = ":" + o.value + ": "
			}
			if value != "" && strings.HasPrefix(name, "--") {
				name += "="
			}
			if o.repeatable {
				name = "*" + name
			}
			lines = append(lines, quote(name+"["+escape.Replace(o.help)+"]"+value))
		}
	}
	return strings.Join(lines, " \\\n\t") + "\n"
}

func fish(all []option) string {
	lines := []string{"complete -c cell -f"}
	for _, o := range all {
		line := "complete -c cell -l " + o.long + " -d " + quote(o.help)
		if o.short != "" {
			line += " -s " + o.short
		}
		switch {
		case o.value == "DIR":
			line += " -x -a '(__fish_complete_directories)'"
		case o.choices != nil:
			line += " -x -a " + quote(strings.Join(o.choices, " "))
		case o.value != "":
			line += " -x"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n") + "\n"
}

// quote quotes s as a single word, in a way that bash, zsh and fish all read.
func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
