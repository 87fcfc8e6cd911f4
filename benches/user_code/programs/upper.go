// Copies a file in capitals: upper [INPUT OUTPUT].
package main

import (
	"io"
	"os"
)

func check(err error) {
	if err != nil {
		println(err.Error())
		os.Exit(1)
	}
}

func main() {
	from, to := os.Stdin, os.Stdout
	if len(os.Args) == 3 {
		var err error
		from, err = os.Open(os.Args[1])
		check(err)
		to, err = os.Create(os.Args[2])
		check(err)
	}
	buffer := make([]byte, 1<<16)
	for {
		count, err := from.Read(buffer)
		if err == io.EOF {
			break
		}
		check(err)
		for index, letter := range buffer[:count] {
			if 'a' <= letter && letter <= 'z' {
				buffer[index] -= 'a' - 'A'
			}
		}
		_, err = to.Write(buffer[:count])
		check(err)
	}
	check(to.Close())
}
