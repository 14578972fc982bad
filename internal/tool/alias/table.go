package alias

import "slices"

// Foreign is a tool of another agent's. Its row says how its arguments become
// ours, and read backwards, how ours become its own.
type Foreign struct {
	Name, Ours string
	// Arguments come before the spellings that any call to Ours may use.
	Arguments []Argument

	// complete adds the defaults that differ from ours.
	complete func(given object)
}

// Argument is one argument under another name. With no Ours it is harmless, and dropped.
type Argument struct {
	Theirs, Ours string
	Unit         Unit
}

// Table returns the foreign tools. They are never declared to a model. Where several
// stand for one of ours, Claude Code's comes first.
func Table() []Foreign {
	path := Argument{"file_path", "path", Same}
	return []Foreign{
		{Name: "Read", Ours: "read", Arguments: []Argument{
			path, {"offset", "offset", FirstLine}, {"limit", "limit", Same}, {Theirs: "allow_large"},
		}},
		{Name: "Edit", Ours: "edit", Arguments: []Argument{
			path, {"old_string", "search", Same}, {"new_string", "content", Same}, {"replace_all", "replace_all", Same},
		}},
		{Name: "Write", Ours: "write", Arguments: []Argument{path, {"content", "content", Same}}},
		{Name: "Bash", Ours: "exec", Arguments: []Argument{
			{"command", "cmd", Words}, {"timeout", "timeout", Milliseconds},
			{"run_in_background", "background", Same}, {"dangerouslyDisableSandbox", "unjailed", Same},
		}},
		{Name: "Grep", Ours: "rg", complete: listFilesByDefault, Arguments: []Argument{
			{"pattern", "pattern", Same}, {"path", "path", Same}, {"glob", "glob", Same}, {"type", "file_type", Same},
			{"output_mode", "count_only", OutputMode}, {"-i", "ignore_case", Same}, {"context", "context", Widest},
			{"head_limit", "max_results", Same},
		}},
		{Name: "Glob", Ours: "find", Arguments: []Argument{{"pattern", "pattern", Same}, {"path", "path", Same}}},
		{Name: "WebFetch", Ours: "read", Arguments: []Argument{{"url", "path", Same}, {Theirs: "prompt"}}},

		// Codex's.
		{Name: "exec_command", Ours: "exec", complete: backgroundIfTerminal},
		{Name: "shell_command", Ours: "exec"},
		{Name: "shell", Ours: "exec", Arguments: []Argument{{"timeout", "timeout", Milliseconds}}},
		{Name: "write_stdin", Ours: "exec"},

		// Agents disagree on the unit of this timeout.
		{Name: "bash", Ours: "exec", Arguments: []Argument{{"timeout", "timeout", SecondsOrMilliseconds}}},
		{Name: "grep", Ours: "rg"},
		{Name: "glob", Ours: "find"},
	}
}

// spellingsOf returns the other names that any call to one of our tools may use.
// None is a name that the tool itself gives a meaning.
func spellingsOf(tool string) []Argument {
	file := names("path", Same, "file_path", "file", "filename", "target_file", "absolute_path")
	folder := names("path", Same, "file_path", "dir", "directory", "dir_path", "folder")
	switch tool {
	case "read":
		return slices.Concat(file, names("path", Same, "url"),
			names("offset", FirstLine, "start_line", "line_start", "from_line", "from", "start", "line"),
			names("limit", LastLine, "end_line", "line_end", "to_line", "to", "end"),
			names("limit", Same, "max_lines", "num_lines", "line_count"))
	case "write":
		return slices.Concat(file, names("content", Same, "contents", "text", "file_text", "data"))
	case "edit":
		return slices.Concat(file,
			names("search", Same, "old_string", "old_str", "old_text", "old", "find"),
			names("content", Same, "new_string", "new_str", "new_text", "new", "replace", "replacement", "text"),
			names("from", Same, "start_line", "line_start", "from_line", "line"),
			names("to", Same, "end_line", "line_end", "to_line"))
	case patchTool:
		return slices.Concat(names("input", Same, "patch", "patch_text", "diff"), names("wd", Same, "workdir", "cwd"))
	case "ls":
		return slices.Concat(folder, names("page_size", Same, "limit"))
	case "rg":
		return slices.Concat(folder,
			names("pattern", Same, "query", "regex"),
			names("glob", Same, "include", "file_pattern"),
			names("file_type", Same, "type"),
			names("ignore_case", Same, "-i", "case_insensitive"),
			names("ignore_case", Negated, "case_sensitive"),
			names("context", Widest, "-A", "-B", "-C", "context_lines"),
			names("count_only", OutputMode, "output_mode"),
			names("max_results", Same, "head_limit", "limit"),
			names("", Same, "-n"))
	case "find":
		return slices.Concat(folder, names("pattern", Same, "glob", "glob_pattern"), names("max_results", Same, "limit"))
	case "exec":
		return slices.Concat(
			names("cmd", Words, "cmd", "command"),
			names("wd", Same, "workdir", "cwd", "dir", "directory", "working_dir", "working_directory"),
			names("timeout", Milliseconds, "timeout_ms"),
			names("timeout", Same, "timeout_seconds", "timeout_s"),
			names("background", Same, "run_in_background", "is_background"),
			names("unjailed", Same, "dangerouslyDisableSandbox"),
			names("unjailed", Escalation, "sandbox_permissions"),
			names("job", Same, "session_id"),
			names("input", Same, "chars"),
			names("cmd", OurShell, "shell"),
			names("", Same, "yield_time_ms", "max_output_tokens", "login", "prefix_rule"))
	}
	return nil
}

func names(ours string, unit Unit, theirs ...string) []Argument {
	arguments := make([]Argument, len(theirs))
	for i, name := range theirs {
		arguments[i] = Argument{name, ours, unit}
	}
	return arguments
}

func listFilesByDefault(given object) {
	if blank(given["output_mode"]) {
		given["output_mode"] = encode("files_with_matches")
	}
}

// backgroundIfTerminal is because exec_command comes back while such a command still runs.
func backgroundIfTerminal(given object) {
	if string(given["tty"]) == "true" {
		given["background"] = encode(true)
	}
}
