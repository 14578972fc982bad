package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // registers its decoder
	"image/jpeg"
	"image/png"
	"io"
	"net/http"
	"path/filepath"
	"strings"

	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
	_ "golang.org/x/image/webp" // registers its decoder

	"cell/internal/chat"
	"cell/internal/tool"
)

const (
	maxPixels     = 50_000_000
	maxSide       = 2000
	maxImageBytes = 3_500_000 // under 5 MB in base64
	maxAttachment = 20 << 20  // under 32 MB in base64
)

// mediaType returns the MIME type of a file that starts with head, or "" for text.
func mediaType(path string, head []byte, cs charset) string {
	switch mime := http.DetectContentType(head); {
	case mime == "application/pdf", mime == "image/png", mime == "image/jpeg":
		return mime
	case !cs.binary(head): // other signatures are words that text may start with
		return ""
	case mime == "audio/wave":
		return "audio/wav"
	case mime != "application/octet-stream" && !strings.HasPrefix(mime, "text/"):
		return mime
	case strings.EqualFold(filepath.Ext(path), ".mp3"): // it has no signature without a tag
		return "audio/mpeg"
	}
	return "application/octet-stream"
}

// attach describes a file that is not text, and attaches it if a model can take it.
func attach(ctx context.Context, f io.ReaderAt, m chat.Media, size int64) (tool.Result, error) {
	text := fmt.Sprintf("%s: %s, %d bytes", m.Name, m.Type, size)
	file := io.NewSectionReader(f, 0, size)
	var err error
	switch m.Type {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		var note string
		note, err = loadImage(ctx, file, &m)
		text += ", " + note
	case "application/pdf", "audio/wav", "audio/mpeg":
		if size > maxAttachment {
			return tool.Result{Text: text + "; not attached, as it is over the limit of 20 MiB"}, nil
		}
		m.Data, err = io.ReadAll(file)
		// An API would refuse this request, and every later one that repeats it.
		if err == nil && m.Type == "application/pdf" && !bytes.Contains(m.Data, []byte("%%EOF")) {
			return tool.Result{}, fmt.Errorf("the PDF (%d bytes) is damaged: its end is missing", size)
		}
	case "application/octet-stream":
		return tool.Result{Text: text + "; binary, so not shown (UTF-16 with no BOM needs encoding=utf-16le)"}, nil
	default:
		return tool.Result{Text: text + "; binary, so not shown"}, nil
	}
	return tool.Result{Text: text, Media: []chat.Media{m}}, err
}

// CheckMedia readies an attachment that did not come from a file, as read would:
// its type is taken from its bytes, and an image is checked and scaled.
func CheckMedia(ctx context.Context, m chat.Media) (chat.Media, error) {
	m.Type = mediaType(m.Name, m.Data[:min(len(m.Data), 512)], charset{})
	result, err := attach(ctx, bytes.NewReader(m.Data), m, int64(len(m.Data)))
	switch {
	case err != nil:
		return m, err
	case len(result.Media) == 0:
		return m, errors.New("only a PNG, JPEG, GIF or WebP image, or a PDF, WAV or MP3 file of up to 20 MiB, " +
			"can be attached")
	}
	return result.Media[0], nil
}

// loadImage checks an image, sets m to a version that every API takes, and says
// what its dimensions are.
func loadImage(ctx context.Context, file *io.SectionReader, m *chat.Media) (string, error) {
	if m.Type == "image/png" && file.Size() <= maxAttachment {
		data, err := io.ReadAll(file)
		if err != nil {
			return "", err
		}
		data = mendPNG(data)
		file = io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
	}
	whole := func() io.Reader { return io.NewSectionReader(file, 0, file.Size()) }
	damaged := func(err error) error {
		return fmt.Errorf("the image (%s, %d bytes) is damaged or cannot be decoded: %w", m.Type, file.Size(), err)
	}
	header, _, err := image.DecodeConfig(whole())
	if err != nil {
		return "", damaged(err)
	}
	note := fmt.Sprintf("%dx%d", header.Width, header.Height)
	if pixels := int64(header.Width) * int64(header.Height); pixels > maxPixels || pixels == 0 {
		return "", fmt.Errorf("the image is %s, and must have from one pixel to 50 megapixels", note)
	}
	img, _, err := image.Decode(whole())
	if err != nil {
		return "", damaged(err)
	}
	side := max(header.Width, header.Height)
	if side <= maxSide && file.Size() <= maxImageBytes {
		m.Data, err = io.ReadAll(whole())
		// Some APIs refuse an animated GIF, so that becomes its first frame.
		if m.Type != "image/gif" || !bytes.Contains(m.Data, []byte("NETSCAPE2.0")) {
			return note, err
		}
	}
	for side = min(side, maxSide); ; side = side * 3 / 4 {
		small, err := scale(ctx, img, side)
		if err != nil {
			return "", err
		}
		if err := encodeImage(small, m); err != nil || len(m.Data) <= maxImageBytes {
			return fmt.Sprintf("%s, shown at %dx%d", note, small.Rect.Dx(), small.Rect.Dy()), err
		}
	}
}

// scale draws img with its longer side at side pixels. It uses Transform because
// Scale needs a buffer of several hundred megabytes, and cannot be stopped.
func scale(ctx context.Context, img image.Image, side int) (*image.RGBA, error) {
	from := img.Bounds()
	long := max(from.Dx(), from.Dy())
	w, h := max(from.Dx()*side/long, 1), max(from.Dy()*side/long, 1)
	x, y := float64(w)/float64(from.Dx()), float64(h)/float64(from.Dy())
	matrix := f64.Aff3{x, 0, -x * float64(from.Min.X), 0, y, -y * float64(from.Min.Y)}
	small := image.NewRGBA(image.Rect(0, 0, w, h))
	const strip = 32
	for top := 0; top < h && ctx.Err() == nil; top += strip {
		rows := small.SubImage(image.Rect(0, top, w, top+strip)).(*image.RGBA)
		draw.BiLinear.Transform(rows, matrix, img, from, draw.Src, nil)
	}
	return small, ctx.Err()
}

// encodeImage prefers PNG, which keeps text sharp, unless img is a photograph.
func encodeImage(img *image.RGBA, m *chat.Media) error {
	var buf bytes.Buffer
	if m.Type != "image/jpeg" {
		err := png.Encode(&buf, img)
		m.Type, m.Data = "image/png", buf.Bytes()
		if err != nil || buf.Len() <= maxImageBytes || !img.Opaque() {
			return err
		}
		buf.Reset()
	}
	err := jpeg.Encode(&buf, img, &jpeg.Options{Quality: 85})
	m.Type, m.Data = "image/jpeg", buf.Bytes()
	return err
}
