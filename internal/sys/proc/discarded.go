package proc

// Discarder is a [Process] whose writes to some folders may not last.
type Discarder interface {
	// Discarded returns what the command has changed there: so far, or by the time it ended.
	Discarded() Discarded
}

// Discarded is what a command changed on a throw-away layer. Its paths are absolute.
// One that ends in a slash stands for a whole folder.
type Discarded struct {
	Made, Changed, Deleted Paths
	Incomplete             bool     // the layer could not be listed to its end
	ReadOnly               []string // folders that have no such layer, where writes fail instead
}

// Paths are the first few of a sorted list.
type Paths struct {
	First []string
	More  int // how many follow
}
