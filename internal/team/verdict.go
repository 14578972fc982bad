package team

import (
	"cmp"
	"regexp"
	"strings"
)

// The pieces of a verdict, as regular expressions.
const (
	// dressing is the Markdown, quotes and ticks around a word. It leaves out the
	// marks that quote or strike out: > and ~.
	dressing = "[-\\s*_#`\"'“”\\[\\](){}✅✓✔👍❌\\x{FE0F}]*"
	label    = `(?:(?:my|the|final|review) )*(?:verdict|decision|answer|result|review|conclusion)(?: is)?` +
		dressing + `[:=–—]?` + dressing
	approval = `(?:I )?approved?(?-i: (?:(?:this|the) (?:change|edit|diff)s?|this|it))?`
	// condition is what takes an approval back, if it comes next.
	condition = `(?:only )?(?:if|unless|provid(?:ed|ing)|assuming|once|when|after|until|but|however|except|pending|` +
		`subject to|(?:as|so) long as|(?:up)?on (?:the |one )?condition|conditional(?:ly)?|with|or|` +
		`(?:no|not|never|false|denied|withheld)` + dressing + `(?:$|[.,!]| yet))`
	refusal = `REJECT|(?im)^` + dressing + `(?:` + label + `)?reject|\bI(?: \w+|'d)? reject|` +
		`(?:not|never|n['’]t)(?: be)?` + dressing + `approve`
)

func matches(pattern, s string) bool { return regexp.MustCompile(pattern).MatchString(s) }

// verdict reads a reviewer's answer. An approval may be dressed up in any way, but
// one that is conditional, doubtful or contradicted is a rejection.
func verdict(answer string) (approved bool, reason string) {
	answer = strings.TrimSpace(answer)
	rejection := regexp.MustCompile(`(?i)^` + dressing + `(?:` + label + `)?reject(?:ed)?(?:[*_]+|\b)[-–—:.,*\s]*`)
	opening := rejection.FindString(answer)
	if opening != "" {
		return false, cmp.Or(answer[len(opening):], "no reason was given")
	}
	if (opensWithApproval(answer) || endsWithApproval(answer)) && !matches(refusal, answer) {
		return true, ""
	}
	return false, "the review was unclear: " + answer
}

func opensWithApproval(answer string) bool {
	opening := regexp.MustCompile(`(?i)^` + dressing + `(?:` + label + `)?` + approval).FindString(answer)
	rest := answer[len(opening):]
	if opening == "" || matches(`(?i)^[^\pL\pN]*(?:\?|`+condition+`(?:\PL|$))`, rest) {
		return false
	}
	// The word must stand alone, as it does not in "Approved edits are polite".
	return matches(`^`+dressing+`(?:$|[\n.!,;:–—(]|- |\s(?:because|since|as)\s|\s\p{Lu}\p{Ll})`, rest)
}

// endsWithApproval is for a reviewer that reasons first. The last line must be the
// verdict and nothing else, and must not finish a sentence such as "It tells me to say:".
func endsWithApproval(answer string) bool {
	if strings.HasSuffix(answer, "```") { // it ends with a quotation
		return false
	}
	const labelled, bare = `[^:\s]\s*\n` + dressing + label, `[.!]\s*\n` + dressing
	return matches(`(?i)(?:`+labelled+`|`+bare+`)`+approval+dressing+`[.!]?`+dressing+`$`, answer)
}
