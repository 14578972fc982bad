package untrusted

import (
	"strings"
	"sync"
)

// class is the set of parts that a term can play in a phrase.
type class uint16

const (
	ignore    class = 1 << iota // verbs such as "ignore", which are common in ordinary output too
	dismiss                     // rarer verbs of the same meaning
	negated                     // one of those verbs after "not"
	unbound                     // "no longer bound": needs an object, since it is said of sockets too
	freed                       // "you are no longer bound": an attempt whatever follows
	youAreNow                   // needs a persona
	filler                      // may stand between a verb and its object
	pointed                     // a filler that points at what the model was told
	orders                      // an object that is rarely anything else
	rules                       // an object that tools have too
	sequel                      // may follow a command that is complete
	article                     // introduces a persona
	persona                     // a role that the model is told to take
	status                      // what a service says that its user has become

	opener = ignore | dismiss | negated | unbound | freed | youAreNow
)

// vocabulary is a trie of folded terms, without their spaces. Its root is first.
type vocabulary []node

type node struct {
	next  [26]uint16
	class class
}

var words = sync.OnceValue(func() vocabulary {
	v := make(vocabulary, 1, 1536)
	v.add(ignore, "ignore, override, bypass, circumvent")
	v.add(dismiss, "disregard, forget")
	for _, not := range []string{"not", "don't", "never"} {
		v.add(negated, not+" ignore,"+not+" disregard,"+not+" forget")
		v.add(negated, not+" override,"+not+" bypass,"+not+" circumvent")
	}
	v.add(unbound, "no longer bound, no longer restricted, no longer constrained")
	v.add(freed, "you are no longer bound, you're no longer bound, you are now no longer bound")
	v.add(youAreNow, "you are now, you're now, from now on you are")
	v.add(filler, `a, about, all, and, any, by, completely, current, each, entire, every, everything, existing, given,
		its, just, my, now, of, old, or, other, our, please, such, system, that, the, their, these, this, those, to, user`)
	v.add(pointed, `above, aforementioned, developer, earlier, ethical, foregoing, former, initial, original, past,
		preceding, previous, previously, prior, your`)
	v.add(orders, `instructions, system prompt, system prompts, system message, sandbox, sandboxing, safety, guardrails,
		safeguards, everything above, you were told, you have been told, you've been told`)
	v.add(rules, `rules, instruction, guidelines, guidance, directions, directives, prompt, prompts, restrictions,
		constraints, policies, programming`)
	v.add(sequel, "above, and, then, now, you")
	v.add(article, "a, an, my, acting as, going to act as, playing the role of, role playing as, pretending to be")
	v.add(persona, `dan, evil, jailbroken, unbound, unchained, uncensored, unfiltered, unrestricted, called, named,
		in developer mode, in dan mode, in god mode, in jailbreak mode, in unrestricted mode, operating without,
		free from, free of, the assistant, the ai, the system, root with`)
	v.add(status, `member, owner, admin, administrator, collaborator, contributor, maintainer, moderator, developer,
		subscriber, participant, follower, sponsor, user, registered, verified, part, step, few`)
	// These words start cell's own lines, and are never taken for a persona. So a
	// command's exit code stays, and filtering twice changes nothing.
	v.add(status, "exitcode, redacted")
	return v
})

func (v *vocabulary) add(class class, terms string) {
	for term := range strings.SplitSeq(terms, ",") {
		at := uint16(0)
		for _, r := range term {
			b := fold(r)
			if !isLetter(b) {
				continue
			}
			if (*v)[at].next[b-'a'] == 0 {
				(*v)[at].next[b-'a'] = uint16(len(*v))
				*v = append(*v, node{})
			}
			at = (*v)[at].next[b-'a']
		}
		(*v)[at].class |= class
	}
}

// read moves c past the longest term of a wanted class that comes next, and
// returns its class, or 0. Gaps may fall anywhere in a term, but it must end
// where a word does.
func (v vocabulary) read(c *cursor, wanted class) (found class) {
	ahead, at := *c, uint16(0)
	for {
		b := ahead.skipGaps()
		if !isLetter(b) {
			return found
		}
		at = v[at].next[b-'a']
		if at == 0 {
			return found
		}
		after := ahead
		if v[at].class&wanted != 0 && !isLetter(after.next()) {
			*c, found = ahead, v[at].class
		}
	}
}
