package files

import (
	"bytes"
	"image"
	"image/png"
	"slices"
	"testing"

	"cell/internal/chat"
)

func TestPNGWithWrongChecksum(t *testing.T) {
	t.Parallel()
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		t.Fatal(err)
	}
	const afterHeader = 33
	clean := file.Bytes()
	for chunk, mendable := range map[string]bool{
		"\x00\x00\x00\x02iCCPxxBAD!": true,
		"\x00\x00\x00\x02IDATxxBAD!": false,
		"\xff\xff\xff\xffiCCPxxBAD!": false,
	} {
		data := slices.Concat(clean[:afterHeader], []byte(chunk), clean[afterHeader:])
		got, err := CheckMedia(t.Context(), chat.Media{Data: data})
		if (err == nil) != mendable || mendable && !bytes.Equal(got.Data, clean) {
			t.Errorf("%q: got %q, error %v", chunk, got.Data, err)
		}
	}
}
