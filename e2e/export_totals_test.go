package e2e

import (
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
	"cell/internal/state/config"
)

const (
	longFileName = "internal/report/quarterly_statements/monthly_summary_table_with_totals.sql"

	checkedWorkflow = `{"stages": [{"name": "survey", "mode": "parallel", "check": "sh check.sh", "agents": [
		{"name": "schema-reader", "works": "Read the schema."}, {"name": "query-reader", "works": "Read the queries."},
		{"name": "index-reader", "works": "Read the indexes."},
		{"name": "writer", "works": "Note it.", "editable": ["notes.txt"], "edit_rules": "Be brief."}]}]}`
)

// troubledSession has a price, two compactions, files changed by a tool, a command
// and a child, and a failure of each kind.
func troubledSession(t *testing.T) teamWorld {
	w := newTeam(t, checkedWorkflow)
	w.SetProvider("model_prices", map[string]config.Price{"scripted": {Input: 3, Output: 15}})
	w.Write(longFileName, "-- one row a month\nSELECT month, sum(net) FROM sales\nGROUP BY month;\n")
	w.Write("old.txt", "kept as it is\n")
	w.Write("notes.txt", "notes\n")
	w.Write("test.sh", "seq 40; echo 'sum_test.go:12: got 3, want 4'; seq 40; exit 1\n")
	w.Write("check.sh", "seq 9; echo 'error: no docs/plan.md'; exit 2\n")
	work := func(prompt string, replies ...llmtest.Reply) {
		for n := range 5 { // enough to be worth compacting
			name := "part" + strconv.Itoa(n)
			w.Write(name, prompt)
			replies = append(replies, reads(name))
		}
		w.play(supervisorRole, llmtest.Sequence(append(replies, llmtest.Say("Done."), llmtest.Say("So far: "+prompt))...))
		w.Run("--yes", "-c", "-p", prompt).WantCode(0)
		w.Run("-c", "-p", "/compact").WantCode(0).WantStdout("compacted")
	}
	w.play(supervisorRole, llmtest.Always(llmtest.Say("Hello.")))
	w.Run("-p", "Report gross sales by month.").WantCode(0)
	work("Change the query.", reads(longFileName),
		edits(longFileName, "-- one row a month\nSELECT month, sum(net)", "SELECT month, sum(gross)"), runs("sh test.sh"))
	work("Tidy up.", runs("echo generated > made.txt; mv old.txt new.txt"))

	w.play("writer", llmtest.Sequence(reads("absent.txt"), writes("notes.txt", "gross\n"), reads("notes.txt"),
		edits("notes.txt", "notes", "gross, not net"), llmtest.Say("Noted.")))
	w.Run("--yes", "-c", "-p", runJobFile).WantCode(3)
	w.Write("job.json", together(plainChild("auditor")))
	w.play("auditor", llmtest.Always(llmtest.Fail(400, "this model has been retired")))
	w.Run("--yes", "-c", "-p", runJobFile).WantCode(1)
	return w
}

// textOf returns the words of a page from one piece of its markup to another.
func textOf(page, from, to string) string {
	_, part, _ := strings.Cut(page, from)
	part, _, _ = strings.Cut(part, to)
	part = regexp.MustCompile(`</?(span|mark|wbr)[^>]*>`).ReplaceAllString(part, "")
	part = regexp.MustCompile(`<[^>]*>`).ReplaceAllString(part, " ")
	return strings.Join(strings.Fields(html.UnescapeString(part)), " ")
}

// usedBy adds up the requests and the cost in the rows of /usages whose name starts with prefix.
func usedBy(table, prefix string) (requests int, dollars float64) {
	for line := range strings.Lines(table) {
		row := strings.Fields(strings.TrimLeft(line, "* "))
		if len(row) == 6 && strings.HasPrefix(row[0], prefix) {
			n, _ := strconv.Atoi(row[1])
			cost, _ := strconv.ParseFloat(strings.TrimPrefix(row[5], "$"), 64)
			requests, dollars = requests+n, dollars+cost
		}
	}
	return requests, dollars
}

func TestExportAddsUp(t *testing.T) {
	t.Parallel()
	w := troubledSession(t)
	page := exported(w.World, "")
	if dir := os.Getenv("CELL_TEST_KEEP"); dir != "" {
		w.Write(filepath.Join(dir, "troubled.html"), page)
	}

	usages := w.Run("-c", "-p", "/usages").WantCode(0).Stdout
	requests, dollars := usedBy(usages, w.Session())
	total := "$" + strconv.FormatFloat(dollars, 'f', 4, 64)
	celltest.Contains(t, textOf(page, `id="totals">`, "</p>"), "17 rounds · 14 calls · 2 jobs", total)
	table := strings.ReplaceAll(textOf(page, "<tbody>", "</table>"), "Main agent", "Main")
	celltest.Contains(t, table, "Total "+strconv.Itoa(requests), total)
	firstJob := strings.Fields(table)[6:12]
	requests, dollars = usedBy(usages, firstJob[0]+"-")
	subtotal, _ := strconv.ParseFloat(firstJob[5][1:], 64)
	if firstJob[1] != strconv.Itoa(requests) || dollars == 0 || max(subtotal-dollars, dollars-subtotal) > 0.0003 {
		t.Errorf("the first job has %q, and /usages says\n%s", firstJob, usages)
	}

	conversation := textOf(page, "<main>", "</main>")
	if n := strings.Count(page, `<details class="compacted">`); n != 2 {
		t.Errorf("%d stretches of work are folded, want 2", n)
	}
	celltest.Contains(t, conversation, "Compacted work 7 rounds · 6 calls Tidy up.")
	for _, once := range []string{"You Report gross sales by month.", "You Tidy up.", "So far: Change the query."} {
		if n := strings.Count(conversation, once); n != 1 {
			t.Errorf("%q shows %d times", once, n)
		}
	}
	celltest.Contains(t, textOf(page, `id="files">`, "</section>"), "4 files changed",
		longFileName, "sum(gross)", "made.txt added +1 generated", "old.txt → new.txt", "gross, not net")
	celltest.Contains(t, textOf(page, `id="failures">`, "</section>"),
		"Round 4 exec sh test.sh sum_test.go:12: got 3, want 4", "writer, round 1 read absent.txt",
		"Check of survey sh check.sh error: no docs/plan.md", "auditor failed: HTTP 400: this model has been retired")

	// What is gone is named, and what it cost still counts.
	w.Run("-c", "-p", "/teamworks rm "+firstJob[0]).WantCode(0)
	if err := os.Remove(w.Path(archives(w.World)[0])); err != nil {
		t.Fatal(err)
	}
	w.Run("-c", "-p", "/export out.html").WantCode(0).WantStderr("before a compaction cannot be read")
	celltest.Contains(t, textOf(w.Read("out.html"), "<header", "</main>"),
		total, "Removed jobs "+firstJob[1], "Not shown: the work before a compaction")
}
