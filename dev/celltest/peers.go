package celltest

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"
)

const peersFolder = "e2e/testdata/peers"

// NodePeers returns the folder whose node_modules has the reference MCP servers,
// the ACP library and the vendors' SDKs. CELL_NODE_PEERS names another. Without
// node or the packages, the test is [Unavailable].
func NodePeers(t testing.TB) string {
	t.Helper()
	Need(t, "node")
	module := filepath.Dir(must(goEnv())(t)["GOMOD"])
	folder := cmp.Or(os.Getenv("CELL_NODE_PEERS"), filepath.Join(module, peersFolder))
	if _, err := os.Stat(filepath.Join(folder, "node_modules")); err != nil {
		Unavailable(t, "needs packages in "+folder+": run npm install in "+peersFolder)
	}
	return folder
}
