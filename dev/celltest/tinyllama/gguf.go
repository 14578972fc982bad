package tinyllama

import (
	"encoding/binary"
	"fmt"
)

type setting struct {
	key   string
	value any
}

// tensor's size must be a multiple of the alignment, since nothing pads it.
type tensor struct {
	name   string
	shape  []uint64
	values []float32
}

const (
	ggufVersion   uint32 = 3
	alignment            = 32
	float32Tensor uint32 = 0
)

// The types of a setting's value.
const (
	typeUint32  uint32 = 4
	typeFloat32 uint32 = 6
	typeBool    uint32 = 7
	typeString  uint32 = 8
	typeArray   uint32 = 9
)

func encodeGGUF(settings []setting, tensors []tensor) []byte {
	head := put([]byte("GGUF"), ggufVersion, uint64(len(tensors)), uint64(len(settings)))
	for _, s := range settings {
		head = putTyped(put(head, s.key), s.value)
	}
	var data []byte
	for _, t := range tensors {
		head = put(head, t.name+".weight", uint32(len(t.shape)), t.shape, float32Tensor, uint64(len(data)))
		data = put(data, t.values)
	}
	return put(head, make([]byte, -len(head)&(alignment-1)), data)
}

func putTyped(out []byte, value any) []byte {
	switch v := value.(type) {
	case uint32:
		return put(out, typeUint32, v)
	case float32:
		return put(out, typeFloat32, v)
	case bool:
		return put(out, typeBool, v)
	case string:
		return put(out, typeString, v)
	case []uint32:
		return put(out, typeArray, typeUint32, uint64(len(v)), v)
	case []string:
		out = put(out, typeArray, typeString, uint64(len(v)))
		for _, text := range v {
			out = put(out, text)
		}
		return out
	}
	panic(fmt.Sprintf("no GGUF type for %T", value))
}

// put appends values of fixed size, and strings with their length first.
func put(out []byte, values ...any) []byte {
	for _, value := range values {
		if text, ok := value.(string); ok {
			out, value = put(out, uint64(len(text))), []byte(text)
		}
		var err error
		if out, err = binary.Append(out, binary.LittleEndian, value); err != nil {
			panic(err)
		}
	}
	return out
}
