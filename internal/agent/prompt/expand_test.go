package prompt

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"
)

// expanded shows each inline command in «».
func expanded(body, typed string) (string, error) {
	c := Command{Body: body, Real: "/my skills/SKILL.md", Arguments: []string{"issue", "branch"}}
	parts, err := c.Expand(Values{Typed: typed, ProjectDir: "/p", SessionID: "s1"})
	var b strings.Builder
	for _, p := range parts {
		if p.Run {
			p.Text = "«" + p.Text + "»"
		}
		b.WriteString(p.Text)
	}
	return strings.ReplaceAll(b.String(), `\my`, "/my"), err // as Windows writes the folder
}

func TestExpand(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ body, typed, want string }{
		{"Fix $ARGUMENTS.", `"a b"  c`, `Fix "a b"  c.`},
		{"Fix $ARGUMENTS.", "", "Fix ."},
		{"Fix it.", "a b", "Fix it.\n\nARGUMENTS: a b"},
		{"$1|$ARGUMENTS[0]|$2|$ARGUMENTS[9]|$10", `"a b" don't`, "don't|a b|$2|$ARGUMENTS[9]|$10"},
		{"$0", "a b", "a\n\nARGUMENTS: a b"},
		{"$0 $1", `--m="a b" C:\x`, `--m=a b C:\x`},
		{"$issue|$branch|$issues|$HOME|${x}", "7", "7||$issues|$HOME|${x}"},
		{`\$0 \$ARGUMENTS \$HOME $0 $`, "a", `$0 $ARGUMENTS \$HOME a $`},
		{"$99999999999999999999", "", "$99999999999999999999"},
		{"${CLAUDE_PROJECT_DIR} ${CLAUDE_SKILL_DIR} ${CLAUDE_SESSION_ID}", "", "/p /my skills s1"},
		{"A $ARGUMENTS", "$0 !`id` ${CLAUDE_SESSION_ID}", "A $0 !`id` ${CLAUDE_SESSION_ID}"},
		{"!$0", "`id`", "!`id`"},
		{"!`a` x!`b` `!` - !`c`\n```!\nd\ne\n```\n!`open", "", "«a» x!`b` `!` - «c»\n«d\ne»\n!`open"},
		{"!`gh pr view $ARGUMENTS`", "7; id", "«gh pr view '7;' id»"},
		{"!`gh pr view $ARGUMENTS`", "", "«gh pr view »"},
		{"!`echo \"$(cat $0)\"`", "a;b", `«echo "$(cat 'a;b')"»`},
		{"!`${CLAUDE_SKILL_DIR}/go $((1+$0))`", "2", "«'/my skills'/go $((1+2))»"},
		{"!`awk '{print \\$0}'`", "", "«awk '{print $0}'»"},
	} {
		got, err := expanded(c.body, c.typed)
		if err != nil || got != c.want {
			t.Errorf("%q with %q: got %q, %v; want %q", c.body, c.typed, got, err, c.want)
		}
	}
}

func TestArgumentsThatCannotBeQuoted(t *testing.T) {
	t.Parallel()
	for _, line := range []string{
		"cat <<E\n$0\nE", "echo # $0", "echo $(($0))", "echo `echo $0`", "echo ${x:-$0}", "echo $'$0'", "echo '$0",
		"[[ $0 -eq 1 ]]", "a[$0]=1",
	} {
		got, err := expanded("```!\n"+line+"\n```", "a[$(id)]")
		if err == nil || !strings.Contains(err.Error(), "cannot be quoted") {
			t.Errorf("%q: got %q, %v", line, got, err)
		}
	}
	_, err := Command{Body: "!`echo $0`"}.Expand(Values{Typed: "a;b", PowerShell: true})
	if err == nil {
		t.Error("PowerShell was given a semicolon")
	}
	_, err = expanded(strings.Repeat("$ARGUMENTS ", 10_000), strings.Repeat("x", 1000))
	if err == nil {
		t.Error("10 MB were expanded")
	}
	_, err = expanded("!`"+strings.Repeat("$0 ", 40_000)+"`", "a;b")
	if err == nil {
		t.Error("40,000 placeholders were quoted")
	}
}

func TestAShellReadsArgumentsAsText(t *testing.T) {
	t.Parallel()
	random, letters := rand.New(rand.NewPCG(1, 9)), []rune("a'\"`$\\;&|(){}*#!~<é")
	for range 500 {
		typed := []rune{'a'}
		for range random.IntN(8) {
			typed = append(typed, letters[random.IntN(len(letters))])
		}
		word := string(typed)
		parts, err := Command{Body: "!`$0 \"<$0>\" '<$0>'`"}.Expand(Values{Typed: word})
		if err != nil {
			t.Fatal(err)
		}
		got, err := shell.Fields(parts[1].Text, nil)
		if err != nil || fmt.Sprint(got) != fmt.Sprintf("[%s <%[1]s> <%[1]s>]", word) {
			t.Fatalf("%s was read as %q, %v", parts[1].Text, got, err)
		}
	}
}

func TestTheListOfSkillsIsBounded(t *testing.T) {
	t.Parallel()
	skills := make([]Skill, 1000)
	for i := range skills {
		skills[i] = Skill{Command: Command{Name: fmt.Sprint(i), Description: strings.Repeat("d", 1000)}, ForModel: true}
	}
	offered, err := Offered(skills[:100])
	if err != nil || len(offered) != 100 || len(offered[0].Description) != 200 || len(skills[0].Description) != 1000 {
		t.Errorf("of 100 skills, %d were offered, with %v", len(offered), err)
	}
	offered, err = Offered(skills)
	if err == nil || len(offered) < 300 || len(offered) > 330 {
		t.Errorf("of 1000 skills, %d were offered, with %v", len(offered), err)
	}
}
