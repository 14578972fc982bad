package alias

import (
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"
	"regexp"
	"strings"
)

const patchTool = "apply_patch"

// barePatch puts arguments that are a patch itself, raw or as a JSON string, into an object.
func barePatch(arguments string) string {
	if trimmed := strings.TrimSpace(arguments); trimmed == "" || trimmed[0] == '{' {
		return arguments
	}
	input := arguments
	if json.Unmarshal(escapeControls([]byte(arguments)), &input) == nil && strings.HasPrefix(input, "{") {
		return arguments // an object, encoded twice
	}
	return `{"input":` + string(encode(input)) + `}`
}

// patchLine is the command line that gives apply_patch a patch as its one argument.
func patchLine(patch string) string {
	return patchTool + " '" + strings.ReplaceAll(patch, "'", `'\''`) + "'"
}

// patchCommand matches a line that starts by running apply_patch. Its groups are the
// folder of a cd before it, and then a here-document's word or else the one argument.
const patchCommand = `^\s*(?:cd[ \t]+('[^'~][^']*'|"[^"$\x60\\~]+"|[\w./~][\w./@%+:,-]*)[ \t]*&&\s*)?apply_?patch` +
	`(?:[ \t]*<<[ \t]*('[\w-]+'|"[\w-]+"|\w+)[ \t]*\n|[ \t]+'((?:[^']|'\\'')*)'\s*$)`

// patchIn returns the patch of a command line that applies one and does nothing
// else, and the folder that it first changes to. Of any other line it returns "".
func patchIn(line string) (patch, dir string, err error) {
	if !strings.Contains(line, "*** Begin Patch") {
		return "", "", nil
	}
	m := regexp.MustCompile(patchCommand).FindStringSubmatch(line)
	if m == nil {
		return "", "", nil
	}
	dir, word := unquoted(m[1]), unquoted(m[2])
	if word == "" {
		return strings.ReplaceAll(m[3], `'\''`, "'"), dir, nil
	}
	patch, rest, _ := strings.Cut(line[len(m[0]):]+"\n", "\n"+word+"\n")
	switch {
	case strings.TrimSpace(rest) != "":
		return "", "", nil
	case word == m[2] && strings.ContainsAny(patch, "$`\\"):
		return "", "", errors.New("a shell would expand parts of this patch, so nothing was done; " +
			"quote the word, as in <<'EOF', or call the tool apply_patch")
	}
	return patch, dir, nil
}

func unquoted(word string) string {
	if word != "" && (word[0] == '\'' || word[0] == '"') {
		return word[1 : len(word)-1]
	}
	return word
}

// routePatch turns a call of exec that only applies a patch into a call of apply_patch.
func (t *translation) routePatch(c *Call) error {
	patch, dir, err := patchIn(as[string](t.out["cmd"]).Value)
	if patch == "" || !blank(t.out["job"]) || !blank(t.out["input"]) {
		return err
	}
	wd := as[string](t.out["wd"]).Value
	if wd != "" && dir != "" && !filepath.IsAbs(dir) && dir[0] != '~' {
		dir = wd + "/" + dir
	}
	if !blank(t.out["background"]) {
		t.ignored = append(t.ignored, "background (a patch is applied at once)")
	}
	c.Tool, t.out = patchTool, object{"input": encode(patch)}
	if dir = cmp.Or(dir, wd); dir != "" {
		t.out["wd"] = encode(dir)
	}
	return nil
}
