package shell

import (
	"regexp"
	"slices"
	"strings"

	"cell/internal/safety/effect"
	"cell/internal/safety/gate/script"
)

// ending is how a command ended.
type ending struct {
	line           string
	code           int
	timedOut       bool
	stdout, stderr string // the last of each; a background command has only the first
	noUnixSockets  bool   // the jail on this system has none
}

// fileLimit is the limit behind a denied read or write.
const fileLimit = "it blocks secrets, git's hooks, and writes outside the workspace"

// socketLimit is the limit behind a refused socket, where the jail has no Unix sockets.
const socketLimit = "on this system it has no Unix sockets, not even a command's own. Use pipes, or TCP on " +
	"127.0.0.1 if that is allowed. In Python's multiprocessing, use the fork or spawn start method, and " +
	`managers.SyncManager(("127.0.0.1", 0)) for Manager()`

// jailNote tells the model which limit of the jail a command may have met.
// readOnly are the workspace's folders that it could not write to.
func jailNote(where effect.Confinement, e ending, readOnly []string) string {
	if where != effect.Jailed && where != effect.Scratch {
		return ""
	}
	cause := e.cause()
	switch {
	case cause == "":
		return ""
	case where == effect.Jailed:
		cause += "; unjailed: true asks the user to run it outside"
	case cause == fileLimit && len(readOnly) > 0:
		cause = "it lets commands change nothing in " + strings.Join(readOnly, " or ") +
			", and blocks secrets and most writes elsewhere"
	}
	return "[the jail may have caused this: " + cause + "]\n"
}

// cause names the limit of the jail that the command may have met, or returns "".
// The exit code is no guide, since a pipe or a careless program hides a failure.
func (e ending) cause() string {
	const cannotExecute = 126 // a file lacks its x bit, which the shell reports as a denied permission
	limit := limitIn(strings.ToLower(e.stderr))
	if limit == "" && (e.code != 0 || !runsOnly(e.line, quoters)) {
		limit = limitIn(strings.ToLower(e.stdout))
	}
	if limit == fileLimit && e.noUnixSockets && refusedSocket(strings.ToLower(e.stdout+e.stderr)) {
		limit = socketLimit
	}
	if limit != "" && e.code != cannotExecute {
		return limit
	}
	if e.timedOut && !runsOnly(e.line, quoters+" sleep find yes") {
		return "a program that waits for the network, or for a service outside, may never get an answer in it"
	}
	return ""
}

// limitIn returns the first limit of which output, in lower case, has a sign.
func limitIn(output string) string {
	for _, limit := range []struct{ text, signs string }{
		{"nothing in it can gain privileges, so sudo fails", "no new privileges|must be setuid|must be owned by uid 0"},
		{"it cannot reach the sockets of services outside", "docker daemon|docker.sock|connect to bus|authentication agent"},
		{"it hides keys and credentials", "publickey|could not read username|unable to locate credentials|eneedauth|e401"},
		{"it reaches only the hosts and local ports that the user allows, and hosts only through its HTTP proxy",
			"enetunreach|enotfound|eai_again|econnrefused|network is unreachable|resolve host|resolve hostname|" +
				"resolve proxy|name resolution|failure resolving|no such host|service not known|dial tcp|dial udp|" +
				"connection refused|failed to connect|cannot connect|could not connect|couldn't connect"},
		{fileLimit,
			"read-only file system|permission denied|operation not permitted|resource busy|erofs|eacces|eperm|ebusy"},
	} {
		for sign := range strings.SplitSeq(limit.signs, "|") {
			if strings.Contains(output, sign) && regexp.MustCompile(`\b`+regexp.QuoteMeta(sign)+`\b`).MatchString(output) {
				return limit.text
			}
		}
	}
	return ""
}

// refusedSocket reports whether output, in lower case, tells of a socket that the jail's filter refused.
// The filter answers EPERM, where a denied file gives EACCES or EROFS.
func refusedSocket(output string) bool {
	return regexp.MustCompile(`operation not permitted|\beperm\b`).MatchString(output) &&
		regexp.MustCompile(`socket|\b(unix|sock|listen|connect|connecting)\b`).MatchString(output)
}

// quoters are commands whose standard output is text that they found, and no report of their own.
const quoters = "cat head tail grep rg sed awk sort uniq wc cut nl diff ls cd echo printf true : " +
	"git-log git-show git-diff git-grep git-blame git-status"

// runsOnly reports whether every command of line is in a list separated by spaces, and its errors stay apart.
func runsOnly(line, list string) bool {
	s, names := script.Parse(line, "/", nil), strings.Fields(list)
	return !strings.Contains(line, "2>&1") && !slices.ContainsFunc(s.Commands, func(c script.Command) bool {
		name := c.Program()
		if name == "git" && c.Subcommand() < len(c.Words) {
			name += "-" + c.Words[c.Subcommand()].Text
		}
		return !c.Transparent && !slices.Contains(names, name)
	})
}
