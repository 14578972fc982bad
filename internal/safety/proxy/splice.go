package proxy

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
)

// splice copies both ways until both have ended or ctx is done, and closes both connections.
func splice(ctx context.Context, a, b net.Conn) {
	closeBoth := func() { _, _ = a.Close(), b.Close() }
	defer closeBoth()
	stop := context.AfterFunc(ctx, closeBoth)
	defer stop()
	carry := func(to, from net.Conn) {
		if _, err := io.Copy(to, from); err != nil || closeWrite(to) != nil {
			closeBoth()
		}
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		carry(a, b)
	}()
	carry(b, a)
	<-done
}

// closeWrite passes on the end of one direction, so that an answer can still come back.
func closeWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return conn.Close()
}

// withBuffered returns conn, led by what reader has read ahead of it.
func withBuffered(conn net.Conn, reader *bufio.Reader) net.Conn {
	early, _ := reader.Peek(reader.Buffered())
	if len(early) == 0 {
		return conn
	}
	return ledConn{conn, io.MultiReader(bytes.NewReader(early), conn)}
}

type ledConn struct {
	net.Conn
	reader io.Reader
}

func (c ledConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
func (c ledConn) CloseWrite() error          { return closeWrite(c.Conn) }
