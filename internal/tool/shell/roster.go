package shell

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// roster is a shell's background commands, ended ones too, oldest first.
type roster struct {
	mu       sync.Mutex
	commands []*background
}

func (r *roster) add(b *background) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.commands = append(r.commands, b)
}

func (r *roster) remove(b *background) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.commands = slices.DeleteFunc(r.commands, func(other *background) bool { return other == b })
}

func (r *roster) all() []*background {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.commands)
}

// find returns the command with an id or bare number.
func (r *roster) find(id string) (*background, error) {
	for _, b := range slices.Backward(r.all()) { // an id is free again once its file is deleted
		if b.info.ID == id || b.info.ID == "job-"+id {
			return b, nil
		}
	}
	return nil, fmt.Errorf("there is no job %q; running: %s", id, cmp.Or(strings.Join(r.running(), ", "), "none"))
}

func (r *roster) has(id string) bool {
	_, err := r.find(id)
	return err == nil
}

// running returns the ids of the commands that have not ended.
func (r *roster) running() (ids []string) {
	for _, b := range r.all() {
		if b.snapshot(0).State == Running {
			ids = append(ids, b.info.ID)
		}
	}
	return ids
}

// polledBy reports whether a command line looks like polling for a running command: it
// sleeps, or names the command, as the path of its file does.
func (r *roster) polledBy(line string) bool {
	words := strings.FieldsFunc(strings.ToLower(line), func(c rune) bool {
		return c != '-' && !unicode.IsLetter(c) && !unicode.IsDigit(c)
	})
	sleeps := slices.Contains(words, "sleep") || slices.Contains(words, "start-sleep")
	return slices.ContainsFunc(r.running(), func(id string) bool { return sleeps || slices.Contains(words, id) })
}
