package workload

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	vocabularySize = 60_000
	sentenceLength = 10
	longestWord    = 8
)

// A text gives sentences, each as a list of words.
type text interface {
	appendSentence(words []string, r *rand.Rand) []string
}

type entry struct {
	word      string
	frequency int
}

// readDictionary returns gse's simplified Chinese words, the commonest first.
func readDictionary() ([]entry, error) {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/go-ego/gse").Output()
	if err != nil {
		return nil, fmt.Errorf("find gse's dictionary, which needs the module as working directory: %w", err)
	}
	list, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "data", "dict", "zh", "s_1.txt"))
	if err != nil {
		return nil, err
	}
	var entries []entry
	for line := range strings.Lines(string(list)) {
		if fields := strings.Fields(line); len(fields) >= 2 && isChinese(fields[0]) {
			frequency, err := strconv.Atoi(fields[1])
			if err != nil {
				return nil, fmt.Errorf("read gse's dictionary: %w", err)
			}
			entries = append(entries, entry{fields[0], frequency})
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(b.frequency, a.frequency) })
	return entries, nil
}

func isChinese(word string) bool {
	return !strings.ContainsFunc(word, func(r rune) bool { return r < '一' || r > '鿿' })
}

// isWord reports whether a piece of text could be searched for. No operator is in lower case.
func isWord(piece string) bool {
	return isChinese(piece) || !strings.ContainsFunc(piece, func(r rune) bool { return r < 'a' || r > 'z' })
}

// generated draws each word by its frequency.
type generated struct {
	words []string
	// upTo holds the running sum of the frequencies.
	upTo []int
}

func newGenerated(dictionary []entry) *generated {
	g, sum := &generated{}, 0
	for _, e := range dictionary[:vocabularySize] {
		sum += e.frequency
		g.words, g.upTo = append(g.words, e.word), append(g.upTo, sum)
	}
	return g
}

func (g *generated) appendSentence(words []string, r *rand.Rand) []string {
	for range sentenceLength {
		i, _ := slices.BinarySearch(g.upTo, 1+r.IntN(g.upTo[len(g.upTo)-1]))
		words = append(words, g.words[i])
	}
	return words
}

// corpus draws whole lines of a file.
type corpus [][]string

func (c corpus) appendSentence(words []string, r *rand.Rand) []string {
	return append(words, c[r.IntN(len(c))]...)
}

// readCorpus takes each line up to its first tab, and keeps those with two words in a row.
func readCorpus(path string, dictionary []entry) (corpus, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	known := make(map[string]bool, len(dictionary))
	for _, e := range dictionary {
		known[e.word] = true
	}
	var c corpus
	for line := range strings.Lines(strings.TrimPrefix(string(content), "\ufeff")) {
		line, _, _ = strings.Cut(strings.TrimSpace(line), "\t")
		if words := cut(line, known); len(phrases(words)) > 0 {
			c = append(c, words)
		}
	}
	if len(c) == 0 {
		return nil, fmt.Errorf("%s has no line of Chinese or English text in UTF-8", path)
	}
	return c, nil
}

var runs = regexp.MustCompile(`([A-Za-z0-9]*)([^A-Za-z0-9]*)`)

// cut keeps each run of letters and digits whole.
func cut(line string, known map[string]bool) (pieces []string) {
	for _, run := range runs.FindAllStringSubmatch(line, -1) {
		if run[1] != "" {
			pieces = append(pieces, run[1])
		}
		pieces = append(pieces, cutLongest([]rune(run[2]), known)...)
	}
	return pieces
}

// cutLongest cuts by longest match. It favours neither sluice's analyser nor a peer's.
func cutLongest(line []rune, known map[string]bool) (words []string) {
	for len(line) > 0 {
		n := min(len(line), longestWord)
		for n > 1 && !known[string(line[:n])] {
			n--
		}
		words, line = append(words, string(line[:n])), line[n:]
	}
	return words
}

// phrases returns each pair of words that stand side by side, or with a space between them.
func phrases(words []string) (pairs []string) {
	for i := 1; i < len(words); i++ {
		first := i - 1
		if first > 0 && words[first] == " " {
			first--
		}
		if isWord(words[first]) && isWord(words[i]) {
			pairs = append(pairs, strings.Join(words[first:i+1], ""))
		}
	}
	return pairs
}
