package config

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sluice/mapping"
)

// maxFileBytes is several times the largest public word list.
const maxFileBytes = 64 << 20

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than %d MB", path, maxFileBytes>>20)
	}
	return data, err
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// decodeLines cuts UTF-8, or UTF-16 with a byte order mark, into lines.
func decodeLines(path string, data []byte) ([]string, error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil {
		return nil, fileError("%s: %v; save it as UTF-8", path, err)
	}
	lines := strings.Split(lineEnds.Replace(text), "\n")
	for i, line := range lines {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return nil, mapping.Origin{File: path, Line: i + 1}.Errorf("this is not UTF-8 text; save the file as UTF-8")
		}
	}
	return lines, nil
}

// file returns the content of the file that the value names.
func (v value) file() []byte {
	data, err := readFile(v.path())
	if err != nil {
		v.failf("%s: %v", v.label(), err)
	}
	return data
}

// lines returns every line of the text file that the value names.
func (v value) lines() []string {
	lines, err := decodeLines(v.path(), v.file())
	if err != nil {
		v.failf("%s: %v", v.label(), err)
	}
	return lines
}

// wordList returns the entries of one or more word files. Spacing, comments, order and repeats are
// dropped, so that only an edit that changes the words rebuilds an index.
func (v value) wordList() []string {
	var words []string
	for _, line := range slices.Concat(each(value.lines)(v)...) {
		if word := strings.TrimSpace(line); word != "" && word[0] != '#' {
			words = append(words, word)
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

func (v value) secret() Secret { return Secret(v.textOrEmpty()) }

// secretFile returns what a file holds, less the line ends that an editor leaves after it.
func (v value) secretFile() Secret {
	text := strings.TrimRight(strings.Join(v.lines(), "\n"), "\n")
	if strings.Contains(text, "\n") {
		v.failf("%s: %s must hold a single line", v.label(), v.path())
	}
	return Secret(text)
}
