package jail

import (
	"testing"

	"cell/internal/sys/proc"
)

func BenchmarkCommand(b *testing.B) {
	for _, level := range []Level{None, Partial, Full} {
		for _, scratch := range []bool{false, true} {
			name := []string{"host", "landlock", "namespaces"}[level]
			if scratch && level != Full {
				continue
			} else if scratch {
				name = "scratch"
			}
			b.Run(name, func(b *testing.B) {
				w := newWorld(b)
				w.Git("init", ".")
				for _, name := range []string{"~/.ssh/id_rsa", "~/.npmrc", "~/.aws/credentials", "~/.cell/skills/a"} {
					w.Write(name, "dummy")
				}
				c := cage{w, proc.NewHost(), b}
				if level != None {
					c = newCage(b, w, Options{Level: level, Scratch: scratch})
				}
				c.works(":")
				for b.Loop() {
					c.works(":")
				}
			})
		}
	}
}

func BenchmarkProbe(b *testing.B) {
	for b.Loop() {
		s := Probe(nil)
		if s.Level == None {
			b.Skip(s.Text)
		}
	}
}
