package blob

import (
	"errors"
	"sync"

	"github.com/klauspost/compress/zstd"

	"cell/internal/sys/heap"
)

// MaxSize is the length of the largest blob.
const MaxSize = 256 << 20

// codecWorkers is how many blobs are compressed, or decompressed, at once. Each costs a few MiB.
const codecWorkers = 4

// ErrDamaged says that stored bytes fail their check.
var ErrDamaged = errors.New("damaged")

// codec turns a blob into one zstd frame and back. It takes its memory on first use.
type codec struct {
	encoder func() (*zstd.Encoder, error)
	decoder func() (*zstd.Decoder, error)
}

func newCodec() codec {
	return codec{
		encoder: sync.OnceValues(func() (*zstd.Encoder, error) {
			return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false),
				zstd.WithEncoderConcurrency(codecWorkers), zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true))
		}),
		decoder: sync.OnceValues(func() (*zstd.Decoder, error) {
			return zstd.NewReader(nil, zstd.WithDecoderConcurrency(codecWorkers), zstd.WithDecoderMaxMemory(MaxSize))
		}),
	}
}

func (c codec) compress(data []byte) ([]byte, error) {
	encoder, err := c.encoder()
	if err != nil {
		return nil, err
	}
	// A buffer that grew as it filled would leave several times its size behind.
	heap.MakeRoom(len(data))
	return encoder.EncodeAll(data, make([]byte, 0, encoder.MaxEncodedSize(len(data)))), nil
}

// expand returns the content of frame, or ErrDamaged if that is not what sum names.
func (c codec) expand(frame []byte, sum Sum) ([]byte, error) {
	decoder, err := c.decoder()
	if err != nil {
		return nil, err
	}
	var header zstd.Header
	if header.Decode(frame) == nil {
		heap.MakeRoom(int(min(header.FrameContentSize, MaxSize)))
	}
	data, err := decoder.DecodeAll(frame, []byte{})
	if err != nil || Of(data) != sum {
		return nil, ErrDamaged
	}
	return data, nil
}
