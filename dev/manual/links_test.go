package main

import (
	"bytes"
	"fmt"
	"html"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/yuin/goldmark/v2/parser"
	markup "github.com/yuin/goldmark/v2/renderer/html"
)

var (
	linkTag    = regexp.MustCompile(`<(?:a href|img src)="([^"]*)"`)
	headingTag = regexp.MustCompile(`<h\d>(.*)</h\d>`)
	// GitHub leaves markup and punctuation out of a heading's anchor.
	notInAnchor = regexp.MustCompile(`<[^>]*>|&\w+;|[^\pL\pN _-]`)
)

// A document is what one Markdown file links to, and what can be linked to in it.
type document struct {
	links   []string
	anchors []string
}

func parseDocument(source []byte) (document, error) {
	var rendered bytes.Buffer
	if err := markup.New().Render(&rendered, source, parser.New().Parse(source)); err != nil {
		return document{}, err
	}
	var d document
	for _, match := range linkTag.FindAllStringSubmatch(rendered.String(), -1) {
		d.links = append(d.links, html.UnescapeString(match[1]))
	}
	for _, match := range headingTag.FindAllStringSubmatch(rendered.String(), -1) {
		name := strings.ReplaceAll(strings.ToLower(notInAnchor.ReplaceAllString(match[1], "")), " ", "-")
		anchor := name
		for n := 1; slices.Contains(d.anchors, anchor); n++ {
			anchor = fmt.Sprintf("%s-%d", name, n)
		}
		d.anchors = append(d.anchors, anchor)
	}
	return d, nil
}

// readDocuments returns the Markdown files by path, leaving out what was downloaded or built.
func readDocuments(t *testing.T, project fs.FS) map[string]document {
	t.Helper()
	documents := map[string]document{}
	err := fs.WalkDir(project, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", ".venv", "dist", "node_modules"}, entry.Name()):
			return fs.SkipDir
		case entry.IsDir() || path.Ext(name) != ".md":
			return nil
		}
		source, err := fs.ReadFile(project, name)
		if err == nil {
			documents[name], err = parseDocument(source)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return documents
}

// brokenLinks lists the relative links that lead to no file or no heading.
func brokenLinks(t *testing.T, project fs.FS) (broken []string) {
	t.Helper()
	documents := readDocuments(t, project)
	works := func(from, link string) bool {
		to, err := url.Parse(link)
		if err != nil || to.IsAbs() {
			return err == nil
		}
		target := from
		if to.Path != "" {
			target = path.Join(path.Dir(from), to.Path)
		}
		if to.Fragment != "" {
			return slices.Contains(documents[target].anchors, to.Fragment)
		}
		_, err = fs.Stat(project, target)
		return err == nil
	}
	for name, d := range documents {
		for _, link := range d.links {
			if !works(name, link) {
				broken = append(broken, name+": "+link)
			}
		}
	}
	slices.Sort(broken)
	return broken
}

func TestLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	for _, link := range brokenLinks(t, os.DirFS("../..")) {
		t.Error("broken link in", link)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	t.Parallel()
	got := brokenLinks(t, fstest.MapFS{
		"docs/a.md": {Data: []byte("# A child's `tw`\n## Limits\n## Limits\n```\n# Code\n[no link](x.md)\n```\n" +
			"[ok](#limits-1) [ok](../b.md) [bad](#limits-2)")},
		"b.md": {Data: []byte("[ok](docs/a.md#a-childs-tw) [ok](https://example.com/x.md#y) " +
			"[bad](docs/a.md#code) ![bad](gone.png)")},
	})
	want := []string{"b.md: docs/a.md#code", "b.md: gone.png", "docs/a.md: #limits-2"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestReadmesLinkToEveryPage(t *testing.T) {
	t.Parallel()
	documents := readDocuments(t, os.DirFS("../.."))
	for name := range documents {
		for _, readme := range []string{"README.md", "README.zh.md"} {
			if path.Dir(name) == "docs" && !slices.Contains(documents[readme].links, name) {
				t.Errorf("%s does not link to %s", readme, name)
			}
		}
	}
}
