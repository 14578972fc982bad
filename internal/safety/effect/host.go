package effect

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

// Host is where a connection goes.
type Host struct {
	Name string // in the one spelling that [NewHost] gives
	Port uint16
}

// NewHost spells a name or an address in one way, so that no other spelling gets
// around a rule, and what a person is asked about is what is resolved.
func NewHost(name string, port uint16) (Host, error) {
	if ip, err := netip.ParseAddr(strings.Trim(name, "[]")); err == nil {
		return Host{ip.Unmap().WithZone("").String(), port}, nil
	}
	// Underscores are not in the standard, but are in use.
	ascii, err := idna.New(idna.MapForLookup(), idna.StrictDomainName(false)).ToASCII(name)
	ascii = strings.TrimSuffix(ascii, ".")
	labels := strings.Split(ascii, ".")
	// Some resolvers take 2130706433 or 0x7f.1 for an address.
	_, notNumber := strconv.ParseUint(labels[len(labels)-1], 0, 64)
	odd := strings.Trim(ascii, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != ""
	digits := strings.Trim(labels[len(labels)-1], "0123456789") == ""
	if err != nil || odd || notNumber == nil || digits || slices.Contains(labels, "") || len(ascii) > 253 {
		return Host{}, fmt.Errorf("%.80q is not the name or address of a host", name)
	}
	return Host{ascii, port}, nil
}

func (h Host) String() string { return net.JoinHostPort(h.Name, strconv.Itoa(int(h.Port))) }

// IsLocal reports whether the name alone shows that the host is not on the public internet.
func (h Host) IsLocal() bool {
	if ip, err := netip.ParseAddr(h.Name); err == nil {
		return !IsPublic(ip)
	}
	return h.Name == "localhost" || strings.HasSuffix(h.Name, ".localhost")
}

// IsPublic is false for loopback, private and link-local addresses, and for the
// other ranges that lead into a machine's own network.
func IsPublic(ip netip.Addr) bool {
	ip = ip.Unmap().WithZone("")
	if netip.MustParsePrefix("64:ff9b::/96").Contains(ip) { // NAT64, with an IPv4 address at its end
		bytes := ip.As16()
		ip = netip.AddrFrom4([4]byte(bytes[12:]))
	}
	within := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(ip) }
	return ip.IsGlobalUnicast() && !ip.IsPrivate() && !slices.ContainsFunc([]string{
		"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "240.0.0.0/4", "::/96", "64:ff9b:1::/48", "2002::/16", "fec0::/10",
	}, within)
}
