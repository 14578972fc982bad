package text

import (
	"slices"
	"strings"
)

// Nearest returns the name that word is most likely a misspelling of. names must not
// be empty.
func Nearest(word string, names []string) string {
	word = strings.ToLower(Head(word, 100))
	i := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, word) })
	if i >= 0 {
		return names[i]
	}
	return slices.MinFunc(names, func(a, b string) int { return Distance(word, a) - Distance(word, b) })
}

// Distance is the Levenshtein distance between two names, in bytes.
func Distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
