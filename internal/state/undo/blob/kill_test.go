package blob

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"
	"time"
)

const churnVariable = "BLOB_TEST_CHURN"

// churn stores and collects for ever. It prints the number of each blob that it has flushed, and keeps those.
func churn(t *testing.T, dir string) {
	s := Open(dir)
	var kept [][]byte
	for i := 0; ; i++ {
		kept = append(kept, noise(i, 3000))
		must(t, save(s, kept[i], noise(-1-i, 3000)))
		fmt.Println(i)
		if i%10 == 9 {
			_, err := s.Collect(keeping(kept...))
			must(t, err)
		}
	}
}

func TestAKilledProcessLosesNothingThatItFlushed(t *testing.T) {
	if dir := os.Getenv(churnVariable); dir != "" {
		churn(t, dir)
	}
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for _, flushes := range []int{1, 7, 7, 10, 10, 10, 10, 20} { // a merge follows the 7th, and a collection each 10th
		dir := t.TempDir()
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), churnVariable+"="+dir)
		out, err := child.StdoutPipe()
		must(t, err)
		must(t, child.Start())
		var flushed [][]byte
		for lines := bufio.NewScanner(out); lines.Scan(); {
			flushed = append(flushed, noise(len(flushed), 3000))
			if len(flushed) == flushes {
				time.Sleep(time.Duration(random.IntN(4000)) * time.Microsecond) // picks the instant
				must(t, child.Process.Kill())
			}
		}
		if err := child.Wait(); len(flushed) < flushes {
			t.Fatalf("the child ended early: %v", err)
		}
		s := Open(dir)
		wantStored(t, s, flushed...)
		_, err = s.Collect(keeping(flushed...))
		must(t, err)
		wantStored(t, s, flushed...)
		if size := s.folder.size(); size > int64(3200*len(flushed)) {
			t.Errorf("%d bytes are left for %d blobs", size, len(flushed))
		}
	}
}
