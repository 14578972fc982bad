package proc

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Listening returns the TCP addresses on which a [Host]'s command, or what it started, listens.
func Listening(p Process) (addresses []netip.AddrPort) {
	sockets := listeningSockets()
	for _, member := range p.(*command).tree().members() {
		descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", member.pid))
		for _, path := range descriptors {
			target, _ := os.Readlink(path)
			if address, ok := sockets[target]; ok {
				addresses = append(addresses, address)
				delete(sockets, target)
			}
		}
	}
	return addresses
}

// listeningSockets returns the listeners of this network namespace, by the text of a descriptor's link.
func listeningSockets() map[string]netip.AddrPort {
	const localField, stateField, inodeField, listenState = 1, 3, 9, "0A"
	sockets := map[string]netip.AddrPort{}
	for _, path := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		table, _ := os.ReadFile(path)
		for line := range strings.Lines(string(table)) {
			fields := strings.Fields(line)
			if len(fields) > inodeField && fields[stateField] == listenState {
				sockets["socket:["+fields[inodeField]+"]"] = tableAddress(fields[localField])
			}
		}
	}
	return sockets
}

// tableAddress reads 0100007F:1F40 as 127.0.0.1:8000. The address is 32-bit words in the machine's byte order.
func tableAddress(text string) netip.AddrPort {
	words, port, _ := strings.Cut(text, ":")
	raw, _ := hex.DecodeString(words)
	for i := 0; i+4 <= len(raw); i += 4 {
		binary.NativeEndian.PutUint32(raw[i:], binary.BigEndian.Uint32(raw[i:]))
	}
	ip, _ := netip.AddrFromSlice(raw)
	number, _ := strconv.ParseUint(port, 16, 16)
	return netip.AddrPortFrom(ip.Unmap(), uint16(number))
}
