package files

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"os"
	"testing"

	"cell/internal/chat"
)

// whiteImage returns the file of a white image.
func whiteImage(t *testing.T, format string, w, h int) string {
	img := image.NewPaletted(image.Rect(0, 0, w, h), color.Palette{color.White, color.Black})
	var buf bytes.Buffer
	switch format {
	case "png":
		must(t, png.Encode(&buf, img))
	case "jpeg":
		must(t, jpeg.Encode(&buf, img, nil))
	case "gif":
		must(t, gif.Encode(&buf, img, nil))
	case "animation":
		must(t, gif.EncodeAll(&buf, &gif.GIF{Image: []*image.Paletted{img, img}, Delay: []int{1, 1}}))
	}
	return buf.String()
}

func attached(t *testing.T, file string) (string, chat.Media) {
	t.Helper()
	a := newAgent(t)
	a.put("f", file)
	result, err := a.call("read", args{})
	must(t, err)
	if len(result.Media) != 1 {
		t.Fatalf("%q has %d attachments", result.Text, len(result.Media))
	}
	return result.Text, result.Media[0]
}

func TestSmallMediaIsAttachedAsItIs(t *testing.T) {
	t.Parallel()
	for mime, file := range map[string]string{
		"image/png":       whiteImage(t, "png", 3, 2),
		"image/jpeg":      whiteImage(t, "jpeg", 3, 2),
		"image/gif":       whiteImage(t, "gif", 3, 2),
		"image/webp":      "RIFF\x14\x00\x00\x00WEBPVP8L\x08\x00\x00\x00\x2f\x00\x00\x00\x00\x88\x88\x08",
		"application/pdf": "%PDF-1.4\n%%EOF\n",
		"audio/wav":       "RIFF\x24\x00\x00\x00WAVEfmt ",
		"audio/mpeg":      "ID3\x04\x00\x00",
	} {
		out, m := attached(t, file)
		contains(t, out, mime, fmt.Sprint(len(file), " bytes"))
		equal(t, m.Type, mime)
		equal(t, string(m.Data), file)
	}
}

func TestImagesAreScaledDown(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		format string
		w, h   int
		want   string
	}{
		{"png", 4000, 100, "png (2000,50)"},
		{"jpeg", 10, 2500, "jpeg (8,2000)"},
		{"gif", 9000, 1, "png (2000,1)"},
		{"animation", 4, 4, "png (4,4)"},
	} {
		out, m := attached(t, whiteImage(t, c.format, c.w, c.h))
		contains(t, out, fmt.Sprintf("%dx%d, shown at", c.w, c.h))
		img, format, err := image.Decode(bytes.NewReader(m.Data))
		must(t, err)
		size := img.Bounds().Size()
		equal(t, fmt.Sprint(format, " ", size), c.want)
		equal(t, m.Type, "image/"+format)
		if r, _, _, _ := img.At(size.X-1, size.Y-1).RGBA(); r < 0xf000 {
			t.Errorf("%s: the last pixel is not white", c.format)
		}
	}
}

func TestBadMediaIsNotAttached(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	for _, format := range []string{"png", "jpeg", "gif"} {
		file := whiteImage(t, format, 200, 200)
		for _, size := range []int{12, len(file) / 2, len(file) - 8} {
			a.put("f", file[:size])
			a.refused("read", args{}, "damaged", "image/"+format)
		}
	}
	huge := []byte(whiteImage(t, "gif", 1, 1))
	binary.LittleEndian.PutUint16(huge[6:], 10_000)
	binary.LittleEndian.PutUint16(huge[8:], 5001)
	a.put("f", string(huge))
	a.refused("read", args{}, "10000x5001", "50 megapixels")

	a.put("f", "%PDF-1.4\n1 0 obj")
	a.refused("read", args{}, "PDF", "damaged")
	must(t, os.Truncate(a.path("f"), maxAttachment+1))
	contains(t, a.ok("read", args{}), "not attached", "20 MiB")
}
