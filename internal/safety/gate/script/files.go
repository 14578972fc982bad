package script

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Files are the paths that a command line is seen to touch. Each is absolute and clean, with
// the links in its parent resolved, and need not exist. Each list is sorted.
type Files struct {
	Deleted []string // with all that is below them
	Swept   []string // below which anything may be deleted
	Moved   []string // each source, and the path where it will land
	Written []string // overwritten or appended to
	// Unsure says that the line may delete more: it computes what to delete, or does not parse.
	Unsure bool
}

// Files returns what the script would touch if it ran now. It reads the disk to expand globs.
func (s Script) Files() Files {
	f := finder{globs: globber{vars: s.vars}, made: map[string]bool{}, cameFrom: map[string][]string{}}
	f.Unsure, f.values = s.unread, s.values
	for _, c := range s.Commands {
		f.dir, f.dirUnknown = c.Dir, c.dirUnknown
		f.command(c)
	}
	for _, redirect := range s.Redirects {
		if redirect.Writes {
			f.dir, f.dirUnknown = redirect.Dir, false
			f.write(f.globs.expand([]Word{redirect.Word}, f.dir)...)
		}
	}
	for _, list := range []*[]string{&f.Deleted, &f.Swept, &f.Moved, &f.Written} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return f.Files
}

// finder collects Files, one command after another.
type finder struct {
	Files
	globs      globber
	dir        string // of the command being read
	dirUnknown bool
	made       map[string]bool     // folders that earlier commands make
	cameFrom   map[string][]string // the sources of the earlier moves that land at or below each path
	strays     []string            // what was moved to a place that the text does not tell
	values     map[string][]Word   // of the line's variables
	valuesUsed int
}

const copyOptions = "-t --target-directory -S --suffix"

func (f *finder) command(c Command) {
	args := func(valued string) arguments { return sortArguments(f.globs.expand(c.Args(), f.dir), valued) }
	switch c.Program() {
	case "rm", "rmdir", "unlink":
		f.delete(&f.Deleted, args("").operands...)
	case "find":
		f.find(c)
	case "rsync":
		f.rsync(args("-e --rsh -f --filter --exclude --include --exclude-from --include-from --files-from"))
	case "git":
		f.git(c)
	case "mkdir":
		for _, path := range f.paths(args("-m --mode").operands...) {
			f.made[path] = true
		}
	case "mv":
		f.move(args(copyOptions))
	case "cp":
		_, targets := f.transfers(args(copyOptions))
		f.Written = append(f.Written, slices.DeleteFunc(targets, isDevice)...)
	case "tee":
		f.write(args("").operands...)
	case "shred":
		f.write(args("-n --iterations -s --size --random-source").operands...)
	case "truncate":
		f.write(args("-s --size -r --reference").operands...)
	case "sed":
		f.sed(f.globs.expand(c.Args(), f.dir))
	case "dd":
		for _, w := range c.Args() {
			if name, ok := strings.CutPrefix(w.Text, "of="); ok {
				f.write(Word{Text: name, Computed: w.Computed})
			}
		}
	}
}

// known reports whether the text tells which path a word names.
func (f *finder) known(w Word) bool {
	return !w.Computed && (!f.dirUnknown || filepath.IsAbs(w.Text))
}

// paths locates the words that are known. "{}" is left out, since find and xargs replace it.
func (f *finder) paths(words ...Word) (paths []string) {
	for _, w := range words {
		if isDevice(w.Text) && !filepath.IsAbs(w.Text) {
			continue // on Windows, where it would be taken for a file in the folder
		}
		if f.known(w) && w.Text != "" && w.Text != "{}" {
			paths = append(paths, locate(f.dir, w.Text))
		}
	}
	return paths
}

// delete adds words to a list of deletions. What an earlier command moves there is listed where it is now, too.
func (f *finder) delete(list *[]string, words ...Word) {
	for _, w := range words {
		if !f.known(w) && !f.deleteComputed(list, w) {
			f.Unsure = true
		}
	}
	for _, path := range f.paths(words...) {
		*list = append(append(*list, path), f.cameFrom[path]...)
		delete(f.cameFrom, path)
	}
}

func (f *finder) write(words ...Word) {
	for _, w := range words {
		if !isDevice(w.Text) { // asked before locating too, since /dev/fd is a link
			f.Written = append(f.Written, slices.DeleteFunc(f.paths(w), isDevice)...)
		}
	}
}

func isDevice(path string) bool {
	return strings.HasPrefix(filepath.ToSlash(filepath.Clean(path)), "/dev/")
}

func (f *finder) move(a arguments) {
	sources, targets := f.transfers(a)
	f.Moved = slices.Concat(f.Moved, sources, targets)
	if len(targets) == 0 {
		f.strays = append(f.strays, sources...)
	}
	if len(sources) == len(targets) {
		for i, target := range targets {
			for ; target != filepath.Dir(target); target = filepath.Dir(target) {
				f.cameFrom[target] = append(f.cameFrom[target], sources[i])
			}
		}
	}
}

// transfers returns the sources of mv or cp, and the paths where they land.
func (f *finder) transfers(a arguments) (sources, targets []string) {
	from := a.operands
	to, intoFolder := a.value("-t --target-directory")
	if !intoFolder {
		if len(from) < 2 {
			return nil, nil
		}
		from, to = from[:len(from)-1], from[len(from)-1]
	}
	sources = f.paths(from...)
	if targets = f.paths(to); len(targets) == 0 {
		return sources, nil
	}
	intoFolder = intoFolder || len(from) > 1 || f.made[targets[0]] || isFolder(targets[0])
	if !intoFolder || a.has("-T --no-target-directory") {
		return sources, targets
	}
	folder := resolve(targets[0])
	targets = nil
	for _, w := range from {
		if len(f.paths(w)) > 0 {
			targets = append(targets, filepath.Join(folder, filepath.Base(w.Text)))
		}
	}
	return sources, targets
}

func (f *finder) sed(words []Word) {
	const scripts = "-e --expression -f --file"
	for i, w := range words {
		if strings.HasPrefix(w.Text, "-i") {
			words[i].Text = "-i" // the rest is the backup's suffix
		}
	}
	a := sortArguments(words, scripts+" -l --line-length")
	files := slices.DeleteFunc(a.operands, func(w Word) bool { return w.Text == "" }) // BSD's -i ''
	if !a.has(scripts) && len(files) > 0 {
		files = files[1:]
	}
	if a.has("-i --in-place") {
		f.write(files...)
	}
}

func (f *finder) find(c Command) {
	words := c.Args()
	runsRemove := hasWord(words, "-exec -execdir -ok -okdir") &&
		slices.ContainsFunc(words, func(w Word) bool { return oneOf(program(w.Text), "rm rmdir unlink") })
	if runsRemove || hasWord(words, "-delete") {
		f.sweepFound(words)
	}
}

// sweepFound records the folders in which a find with these arguments looks.
func (f *finder) sweepFound(words []Word) {
	// Links that it follows can lead out of the folders that it starts in.
	f.Unsure = f.Unsure || hasWord(words, "-L -follow")
	for len(words) > 0 && oneOf(words[0].Text, "-H -L -P -E -x --") {
		words = words[1:]
	}
	end := slices.IndexFunc(words, func(w Word) bool { return strings.HasPrefix(w.Text, "-") || oneOf(w.Text, "( !") })
	if end < 0 {
		end = len(words)
	}
	starts := []Word{{Text: "."}}
	if end > 0 {
		starts = f.globs.expand(words[:end], f.dir)
	}
	f.delete(&f.Swept, starts...)
	f.Unsure = f.Unsure || !sparesGit(words[end:]) && slices.ContainsFunc(f.paths(starts...), holdsGit)
}

// sparesGit reports whether find's tests pick files by name, or leave .git out. Those
// that go by age, size or type alone match a repository's history too.
func sparesGit(tests []Word) bool {
	return hasWord(tests, "-name -iname -path -ipath -regex -iregex") && (!hasWord(tests, "! -not") ||
		slices.ContainsFunc(tests, func(w Word) bool { return strings.Contains(w.Text, ".git") }))
}

func holdsGit(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

func (f *finder) rsync(a arguments) {
	const deletes = "--del --delete --delete-before --delete-during --delete-delay --delete-after --delete-excluded"
	if len(a.operands) < 2 || !a.has(deletes) || a.has("-n --dry-run") {
		return
	}
	target := a.operands[len(a.operands)-1]
	host, _, hasColon := strings.Cut(target.Text, ":")
	if hasColon && !strings.Contains(host, "/") && !filepath.IsAbs(target.Text) {
		return
	}
	target.Text += "/"
	f.delete(&f.Swept, target)
}
