package script

import "testing"

func TestTheWindowsHomeIsExpanded(t *testing.T) {
	vars := map[string]string{"USERPROFILE": `C:\Users\u`, "HOMEDRIVE": "C:", "HOMEPATH": `\Users\u`}
	check := func(line string, s Script) {
		if got := s.Commands[0].Args()[0]; got.Computed || got.Text != `C:\Users\u/.ssh/id` {
			t.Errorf("%s: got %+v", line, got)
		}
	}
	for _, home := range []string{"$USERPROFILE", `"${USERPROFILE}"`, "$HOMEDRIVE$HOMEPATH"} {
		check(home, Parse("cat "+home+"/.ssh/id", "/", vars))
	}
	for _, home := range []string{"$env:USERPROFILE", `"$Env:UserProfile"`, "%userprofile%"} {
		check(home, Guess("type "+home+"/.ssh/id", "/", vars))
	}
}
