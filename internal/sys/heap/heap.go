// Package heap keeps the peak of memory down around large allocations.
package heap

import "runtime/debug"

// large is the size from which an allocation is worth a collection, which takes a few milliseconds.
const large = 16 << 20

// MakeRoom is called before size bytes are allocated. If they are many, it first
// gives garbage back to the system. Left alone, the collector would wait until
// there is as much garbage as live data: two more copies of a file that is held twice.
func MakeRoom(size int) {
	if size >= large {
		debug.FreeOSMemory()
	}
}
