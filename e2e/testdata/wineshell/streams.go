package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
)

func env(c call) error {
	if len(c.args) > 0 {
		return errors.New("the stand-in takes no arguments")
	}
	for name, variable := range c.Env.Each {
		if variable.Exported {
			fmt.Fprintf(c.Stdout, "%s=%s\n", name, variable)
		}
	}
	return nil
}

func head(c call) error {
	size, err := strconv.ParseInt(c.flags['c'], 10, 64)
	if err != nil {
		return err
	}
	switch strings.Join(c.args, " ") {
	case "":
		_, err = io.Copy(c.Stdout, io.LimitReader(c.Stdin, size))
	case "/dev/urandom":
		_, err = io.CopyN(c.Stdout, rand.Reader, size)
	case "/dev/zero":
		_, err = c.Stdout.Write(make([]byte, size))
	default:
		err = errors.New("the stand-in reads no files")
	}
	return err
}

func tee(c call) error {
	how := os.O_TRUNC
	if c.flags['a'] != "" {
		how = os.O_APPEND
	}
	f, err := os.OpenFile(c.path(c.args[0]), os.O_WRONLY|os.O_CREATE|how, 0o644)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.MultiWriter(f, c.Stdout), c.Stdin)
	return errors.Join(err, f.Close())
}

func yes(c call) error {
	lines := strings.Repeat(cmp.Or(strings.Join(c.args, " "), "y")+"\n", 1000)
	for {
		if _, err := io.WriteString(c.Stdout, lines); err != nil {
			return nil // the reader has had enough
		}
	}
}
