// Package gitconfig carries harmless changes from a jailed command's draft of a
// git config file into the real one. No byte of the draft is copied: the keys
// that are allowed are written afresh, and all other lines stay as they were.
package gitconfig

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Merge makes in current the allowed changes that lead from base to draft, and
// names the keys whose changes it refused.
func Merge(base, draft, current string) (merged string, refused []string, err error) {
	var files [3][]piece
	for i, text := range []string{base, draft, current} {
		files[i], err = parse(text)
		if err != nil {
			return "", nil, err
		}
	}
	before, after, now := values(files[0]), values(files[1]), values(files[2])
	changes, seen := map[key][]string{}, map[key]bool{}
	var order []key
	for _, p := range slices.Concat(files[1], files[0]) {
		k := p.key
		if seen[k] {
			continue
		}
		seen[k] = true
		switch {
		case slices.Equal(before[k], after[k]), slices.Equal(now[k], after[k]):
		case allowed(k, slices.Concat(before[k], after[k])):
			changes[k], order = after[k], append(order, k)
		default:
			refused = append(refused, k.String())
		}
	}
	if len(order) == 0 {
		return current, refused, nil
	}
	merged = rewrite(current, files[2], order, changes)

	// An odd layout must not turn the edit into another.
	maps.Copy(now, changes)
	maps.DeleteFunc(now, func(_ key, values []string) bool { return len(values) == 0 })
	result, err := parse(merged)
	if err != nil || !maps.EqualFunc(now, values(result), slices.Equal) {
		return "", nil, fmt.Errorf("its layout does not let %q be changed safely", order[0])
	}
	return merged, refused, nil
}

func values(pieces []piece) map[key][]string {
	all := map[key][]string{}
	for _, p := range pieces {
		if p.name != "" {
			all[p.key] = append(all[p.key], p.value)
		}
	}
	return all
}

// rewrite drops the lines of the changed keys, and writes their new values at
// the end of their section, so that they override what they did in the draft.
func rewrite(text string, pieces []piece, order []key, changes map[key][]string) string {
	added, inUse, last := map[key][]string{}, map[key]bool{}, map[key]int{} // by header
	for _, k := range order {
		inUse[k.header()] = inUse[k.header()] || len(changes[k]) > 0
		for _, value := range changes[k] {
			added[k.header()] = append(added[k.header()], "\t"+k.name+" = "+quote(value)+"\n")
		}
	}
	for i, p := range pieces {
		last[p.header()] = i
		if _, changed := changes[p.key]; !changed && p.name != "" {
			inUse[p.header()] = true
		}
	}
	var out []byte
	endLine := func() {
		if len(out) > 0 && out[len(out)-1] != '\n' {
			out = append(out, '\n')
		}
	}
	at := 0
	for i, p := range pieces {
		rest := &parser{text: text, at: p.end}
		rest.span(blanks)
		rest.take("\n")
		_, changed := changes[p.key]
		used, touched := inUse[p.key]
		if changed || touched && !used {
			out = append(out, strings.TrimRight(text[at:p.start], blanks)...)
		} else {
			out = append(out, text[at:rest.at]...)
		}
		at = rest.at
		if lines := added[p.header()]; last[p.header()] == i && len(lines) > 0 {
			endLine()
			out = append(out, strings.Join(lines, "")...)
			delete(added, p.header())
		}
	}
	out = append(out, text[at:]...)
	for _, k := range order {
		if lines := added[k.header()]; len(lines) > 0 {
			endLine()
			out = append(out, headerLine(k)+strings.Join(lines, "")...)
			delete(added, k.header())
		}
	}
	return string(out)
}

func headerLine(k key) string {
	if k.subsection == "" {
		return "[" + k.section + "]\n"
	}
	return "[" + k.section + ` "` + escape(k.subsection) + "\"]\n"
}

func escape(text string) string {
	return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(text)
}

func quote(value string) string {
	if strings.ContainsAny(value, "#;") || strings.Trim(value, " ") != value {
		return `"` + escape(value) + `"`
	}
	return escape(value)
}
