package gate

import (
	"net/netip"
	"slices"
	"testing"

	"cell/internal/chat"
	"cell/internal/safety/effect"
)

// Nothing here is resolved or dialled.

func TestHostRules(t *testing.T) {
	b := newBench(t, Policy{
		Mode:  chat.Auto,
		Allow: []string{"net:example.com", "net:*.pkg.test", "net:db.test:5432", "net:localhost:8080", "net:bücher.test"},
		Deny:  []string{"net:bad.pkg.test"},
	})
	for _, c := range []struct {
		name string
		port uint16
		want string
	}{
		{"example.com", 443, runs}, {"EXAMPLE.com.", 22, runs}, {"a.b.pkg.test", 80, runs}, {"db.test", 5432, runs},
		{"localhost", 8080, runs}, {"xn--bcher-kva.test", 443, runs},
		{"www.example.com", 443, asks}, {"pkg.test", 443, asks}, {"notpkg.test", 443, asks}, {"db.test", 443, asks},
		{"BAD.pkg.test.", 443, refuses}, {"localhost", 22, refuses}, {"10.0.0.1", 80, refuses},
		{"[::ffff:127.0.0.1]", 80, refuses}, {"2130706433", 80, refuses}, {"0x7f.1", 80, refuses}, {"a/b", 80, refuses},
	} {
		b.asked = nil
		host, err := effect.NewHost(c.name, c.port)
		if err == nil {
			err = b.Reach(t.Context(), chat.Question{}, host, true, false)
		}
		got := runs
		if err != nil {
			got = refuses
		} else if len(b.asked) > 0 {
			got = asks
		}
		if got != c.want {
			t.Errorf("%s:%d: the gate %s, want it %s", c.name, c.port, got, c.want)
		}
	}
	for _, bad := range []string{"net:", "net:*", "net:a:0", "net:a:http", "net:https://example.com/x"} {
		if CheckRule(bad) == nil {
			t.Errorf("%s passed for a rule", bad)
		}
	}
}

func TestOnlyAutoLetsAFlagOpenAHostToACommand(t *testing.T) {
	for mode, personOnly := range map[chat.Mode]bool{chat.Auto: false, chat.EditOnly: true, chat.Plan: true} {
		b := newBench(t, Policy{Mode: mode, Autoallow: true})
		err := b.Reach(t.Context(), chat.Question{}, effect.Host{Name: "example.com", Port: 443}, true, false)
		if err != nil || b.asked[0].PersonOnly != personOnly || b.asked[0].Rules[0] != "net:example.com" {
			t.Errorf("%s: %v, %+v", mode, err, b.asked)
		}
	}
}

func TestAddressesThatAreNotPublicNeedARuleOfTheirOwn(t *testing.T) {
	p := Policy{
		Allow: []string{"net:example.com", "net:10.0.0.5", "net:localhost:5432", "net:localhost:9"},
		Deny:  []string{"net:203.0.113.9", "net:127.0.0.1:9"},
	}
	for address, want := range map[string]bool{
		"203.0.113.7:443": true, "10.0.0.5:80": true, "127.0.0.1:5432": true, "[::1]:5432": true,
		"203.0.113.9:443": false, "10.0.0.6:80": false, "127.0.0.1:22": false, "169.254.1.1:80": false,
		"100.64.0.1:80": false, "0.0.0.0:80": false, "[::ffff:192.168.0.1]:80": false, "[fe80::1%lo]:80": false,
		"[64:ff9b::a00:1]:80": false, "[fd00::1]:80": false,
	} {
		if got := p.AllowsAddress(netip.MustParseAddrPort(address)); got != want {
			t.Errorf("%s: got %t", address, got)
		}
	}
	if got := p.LocalPorts(); !slices.Equal(got, []uint16{5432}) {
		t.Errorf("the local ports are %v", got)
	}
}
