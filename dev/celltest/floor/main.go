// Floor is the least that a Go program can do to make cell's first request:
// post a file, and print the reply. The start-up benchmark runs it beside cell.
//
//	floor URL FILE
package main

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"os"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: floor URL FILE")
	}
	if err := post(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func post(url, file string) error {
	body, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	response, err := http.Post(url, "application/json", bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(os.Stdout, response.Body)
	return err
}
