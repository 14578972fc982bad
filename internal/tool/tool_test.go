package tool

import (
	"testing"
)

func TestArgumentsAsModelsSendThem(t *testing.T) {
	for arguments, want := range map[string]int{
		`{"n":3}`: 3, `{"n":" 3"}`: 3, `{"n":3.0}`: 3, `{"n":1e300}`: 1 << 53,
		``: 7, `{}`: 7, `null`: 7, `{"n":null}`: 7, `{"n":"many"}`: 7, `{"n":[3]}`: 7, `{"n":"NaN"}`: 7,
	} {
		var args struct{ N Arg[int] }
		if err := Decode([]byte(arguments), &args); err != nil || args.N.Or(7) != want {
			t.Errorf("%s gave %d, %v; want %d", arguments, args.N.Or(7), err, want)
		}
	}
	var args struct {
		B Arg[bool]
		S Arg[string]
	}
	if err := Decode([]byte(`{"b":"True","s":12}`), &args); err != nil || !args.B.Value || args.S.Value != "12" {
		t.Errorf("got %+v, %v", args, err)
	}
}
