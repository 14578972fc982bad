package main

import (
	"fmt"
	"strings"

	"cell/internal/ui/command"
)

const page = `.TH CELL 1 "" cell "User Commands"
.SH NAME
cell \- a terminal coding agent
.SH SYNOPSIS
.B cell
.RI [ flags ]
.br
.B cell \-p
.I TEXT
.RI [ flags ]
.SH DESCRIPTION
cell has a language model read, change and run the code in the current directory.
On a terminal it opens a prompt.
With \fB\-p\fR, or a message on standard input, it runs one turn and prints the answer.
.SH OPTIONS
%s.SH COMMANDS
Type these at the prompt, or give one to \fB\-p\fR.
%s.SH ENVIRONMENT
.TP
.BR ANTHROPIC_API_KEY ", " OPENAI_API_KEY
With either set, cell needs no configuration.
.TP
.B CELL_HOME
The folder for settings, keys and sessions; usually \fI~/.cell\fR.
.SH EXIT STATUS
0 if the model answered, 1 after a failure, 3 if a person refused or a job waits for one,
4 if the turn stalled, and 128 plus its number after a signal.
.SH SEE ALSO
The full manual is the \fIdocs\fR folder, in the archive or in \fI/usr/share/doc/cell\fR.
`

func manPage(all []option) string {
	var flags, commands strings.Builder
	for _, o := range all {
		flags.WriteString(entry(strings.Join(o.names(), ", "), o.value, o.help))
	}
	for _, c := range command.All() {
		commands.WriteString(entry(c.Name, c.Usage, c.Summary))
	}
	return fmt.Sprintf(page, &flags, &commands)
}

// entry formats one flag or command. Its text starts with \&, so that roff does not
// read a leading dot or quote as a request.
func entry(name, arguments, text string) string {
	roff := strings.NewReplacer(`\`, `\e`, `-`, `\-`, `'`, `\(aq`, `…`, `...`).Replace
	return fmt.Sprintf(".TP\n\\fB%s\\fR \\fI%s\\fR\n\\&%s\n", roff(name), roff(arguments), roff(text))
}
