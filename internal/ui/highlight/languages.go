package highlight

import (
	"strings"
	"sync"
)

type language struct {
	regions  []region // tried in order, so """ comes before "
	keywords map[string]bool
	anyCase  bool
	diff     bool
}

var languages = sync.OnceValue(func() map[string]*language {
	all := map[string]*language{}
	add := func(names, keywords string, regions ...region) *language {
		lang := &language{regions: regions, keywords: map[string]bool{}}
		for word := range strings.FieldsSeq(keywords) {
			lang.keywords[word] = true
		}
		for name := range strings.FieldsSeq(names) {
			all[name] = lang
		}
		return lang
	}
	comment := func(start, end string) region {
		return region{class: Comment, start: start, end: end, multiline: end != ""}
	}
	long := func(quote string, escapes bool) region {
		return region{class: String, start: quote, end: quote, escapes: escapes, multiline: true}
	}
	var (
		slashes = comment("//", "")
		stars   = comment("/*", "*/")
		dashes  = comment("--", "")
		hash    = region{class: Comment, start: "#", afterSpace: true}
		double  = region{class: String, start: `"`, end: `"`, escapes: true}
		single  = region{class: String, start: "'", end: "'", escapes: true}
		literal = region{class: String, start: "'", end: "'", afterBreak: true}
		char    = region{class: String, start: "'", end: "'", escapes: true, oneRune: true}
		triple  = long(`"""`, true)
	)
	const (
		flow    = "if else for while break continue return true false "
		cFlow   = flow + "do switch case default "
		objects = "class new this try catch throw public private protected static "
	)

	add("go golang", `break case chan const continue default defer else fallthrough false for func go goto
		if import interface iota map nil package range return select struct switch true type var`,
		slashes, stars, double, char, long("`", false))
	add("c h cpp c++ cc cxx hpp objc cuda", cFlow+objects+`auto bool char const constexpr define delete double
		endif enum extern float goto ifdef ifndef include inline int long namespace noexcept NULL nullptr operator
		override short signed sizeof struct template typedef typename union unsigned using virtual void volatile`,
		slashes, stars, double, char)
	add("java kotlin kt scala csharp cs c# swift dart groovy", cFlow+objects+`abstract async await bool boolean
		const def double enum extends extension final finally float foreach fun func guard implements import in int
		interface is let long namespace nil null object override package protocol readonly record sealed struct
		super throws using val var void when`, slashes, stars, triple, double, single)
	add("javascript js jsx mjs cjs typescript ts tsx", cFlow+objects+`as async await const delete enum export
		extends finally from function implements import in instanceof interface let null of readonly super type
		typeof undefined var void yield`, slashes, stars, double, single, long("`", true))
	add("rust rs", flow+`as async await const crate dyn enum extern fn impl in let loop match mod move mut pub
		ref self Self static struct super trait type unsafe use where`, slashes, stars, double, char)
	add("python py python3", `and as assert async await break class continue def del elif else except False
		finally for from global if import in is lambda None nonlocal not or pass raise return True try while with yield`,
		comment("#", ""), triple, long("'''", true), double, single)
	add("ruby rb", flow+`and begin case class def do elsif end ensure in module next nil not or raise require
		rescue self then unless until when yield`, hash, double, single)
	add("php", cFlow+objects+`as const echo elseif extends finally fn foreach function implements interface
		match namespace null use`, slashes, stars, hash, double, single)
	add("lua", flow+"and do elseif end function in local nil not or repeat then until",
		comment("--[[", "]]"), dashes, double, single)
	add("sh bash zsh shell fish",
		"case do done elif else esac exit export fi for function if in local return then until while",
		hash, double, literal)
	add("powershell ps1 pwsh", flow+"catch elseif foreach function in param switch throw try",
		comment("<#", "#>"), hash, region{class: String, start: `"`, end: `"`}, literal).anyCase = true
	add("sql mysql postgresql sqlite", `all alter and as asc begin between by case commit create default delete desc
		distinct drop else end exists foreign from group having in index inner insert into is join key left like limit
		not null on or order outer primary references right select set table then union unique update values when where with`,
		dashes, stars, double, literal).anyCase = true
	add("dockerfile docker", "ADD ARG AS CMD COPY ENTRYPOINT ENV EXPOSE FROM HEALTHCHECK LABEL RUN USER VOLUME WORKDIR",
		hash, double, literal)
	add("make makefile mk", "define else endef endif export ifdef ifeq ifndef ifneq include", hash, double, literal)
	add("json jsonc json5 jsonl", "true false null", slashes, stars, double)
	add("yaml yml toml ini conf env hcl terraform tf", "true false null", hash, triple, double, literal)
	add("css scss less", "important", stars, double, single)
	add("html xml svg vue", "", comment("<!--", "-->"), double)
	add("diff patch", "").diff = true
	return all
})
