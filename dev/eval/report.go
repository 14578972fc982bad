package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"
)

// tokens counts each token once: input is what neither came from the cache nor went into it.
type tokens struct{ input, output, cacheRead, cacheWrite int }

func (t *tokens) add(more tokens) {
	t.input += more.input
	t.output += more.output
	t.cacheRead += more.cacheRead
	t.cacheWrite += more.cacheWrite
}

// prices are US dollars for a million tokens of each kind, in the order of the fields of
// tokens. With none, no cost is shown.
type prices []float64

func (p *prices) String() string { return "" }

// Set takes two to four prices. A missing cache price is the input price.
func (p *prices) Set(text string) error {
	var given prices
	for field := range strings.SplitSeq(text, ",") {
		price, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if err != nil || price < 0 || math.IsNaN(price) || math.IsInf(price, 0) {
			return fmt.Errorf("%q is not a price", field)
		}
		given = append(given, price)
	}
	if len(given) < 2 || len(given) > 4 {
		return errors.New("give two to four prices")
	}
	*p = append(given, given[0], given[0])[:4]
	return nil
}

func (p prices) cost(t tokens) string {
	if p == nil {
		return "-"
	}
	sum := p[0]*float64(t.input) + p[1]*float64(t.output) + p[2]*float64(t.cacheRead) + p[3]*float64(t.cacheWrite)
	return fmt.Sprintf("$%.4f", sum/1e6)
}

// A report is a table whose rows are printed as they come.
type report struct {
	out    io.Writer
	prices prices
	tasks  int
	total  result
}

func newReport(out io.Writer, p prices) *report {
	r := &report{out: out, prices: p}
	r.printCells("task", "solved", "rounds", "calls", "refused", "input", "cached", "output", "cost", "time", "ended")
	return r
}

func (r *report) add(name string, one result) {
	r.printRow(name, []string{"no", "yes"}[one.solved], one)
	r.tasks++
	r.total.solved += one.solved
	r.total.rounds += one.rounds
	r.total.calls += one.calls
	r.total.refused += one.refused
	r.total.tokens.add(one.tokens)
	r.total.took += one.took
}

func (r *report) printTotal() {
	r.printRow("total", fmt.Sprintf("%d/%d", r.total.solved, r.tasks), r.total)
}

func (r *report) printRow(name, solved string, row result) {
	t := row.tokens
	r.printCells(name, solved, row.rounds, row.calls, row.refused, t.input+t.cacheRead+t.cacheWrite, t.cacheRead,
		t.output, r.prices.cost(t), row.took.Round(time.Second), row.ending)
}

func (r *report) printCells(cells ...any) {
	line := fmt.Sprintf("%-10v %6v %6v %5v %7v %8v %8v %7v %9v %7v  %v", cells...)
	fmt.Fprintln(r.out, strings.TrimRight(line, " "))
}
