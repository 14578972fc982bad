package main

import (
	"strings"
	"testing"
)

func TestReport(t *testing.T) {
	const events = `{"Action":"output","Package":"a","Test":"TestPass","Output":"    a_test.go:1: chatter\n"}
{"Action":"output","Package":"a","Test":"TestSkip","Output":"    a_test.go:2: needs tmux: install it\n"}
{"Action":"pass","Package":"a","Test":"TestPass"}
{"Action":"output","Package":"a","Test":"TestSkip","Output":"--- SKIP: TestSkip (0.00s)\n"}
{"Action":"skip","Package":"a","Test":"TestSkip"}
{"Action":"output","Package":"a","Output":"PASS\n"}
{"Action":"output","Package":"a","Output":"ok  \ta\t0.1s\n"}
{"Action":"build-output","Output":"c.go:1: undefined: x\n"}
{"Action":"output","Package":"b","Test":"TestFail","Output":"=== RUN   TestFail\n"}
{"Action":"output","Package":"b","Test":"TestFail","Output":"    b_test.go:3: wrong\n"}
{"Action":"fail","Package":"b","Test":"TestFail"}
{"Action":"output","Package":"b","Test":"TestHang","Output":"panic: test timed out\n"}
{"Action":"fail","Package":"b"}
`
	const want = "ok  \ta\t0.1s\nc.go:1: undefined: x\n    b_test.go:3: wrong\npanic: test timed out\n" +
		"\nSkipped: needs tmux: install it\n    a TestSkip\n" +
		"\n1 tests and subtests passed, 1 failed, 1 skipped\n"
	var out strings.Builder
	if err := report(&out, strings.NewReader(events)); err != nil || out.String() != want {
		t.Errorf("got %q, %v\nwant %q", out.String(), err, want)
	}
}
