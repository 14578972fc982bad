package files

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
)

// mendPNG drops the optional chunks, such as a colour profile, whose checksum is
// wrong. Viewers do so too, but Go's decoder refuses the whole image.
func mendPNG(data []byte) []byte {
	const signature, framing, optional = 8, 12, 0x20
	rest := data[min(signature, len(data)):]
	mended := slices.Clone(data[:len(data)-len(rest)])
	for len(rest) >= framing {
		size := int64(binary.BigEndian.Uint32(rest)) + framing
		if size > int64(len(rest)) {
			break
		}
		name, sum := rest[4:8], binary.BigEndian.Uint32(rest[size-4:])
		if name[0]&optional == 0 || crc32.ChecksumIEEE(rest[4:size-4]) == sum {
			mended = append(mended, rest[:size]...)
		}
		rest = rest[size:]
	}
	return append(mended, rest...)
}
