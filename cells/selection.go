package cells

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// A Selection is a set of cells, written as 0,7,20-39. The zero value selects
// them all. It is a command-line flag value.
type Selection struct{ spans []span }

type span struct{ first, last ID }

// Set adds the cells that text lists.
func (s *Selection) Set(text string) error {
	for item := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, errFirst := strconv.ParseUint(strings.TrimSpace(from), 10, 31)
		last, errLast := strconv.ParseUint(strings.TrimSpace(to), 10, 31)
		if errFirst != nil || errLast != nil || first > last {
			return fmt.Errorf("%q is neither a cell nor a rising range; write a list such as 0,7,20-39", item)
		}
		s.spans = append(s.spans, span{ID(first), ID(last)})
	}
	slices.SortFunc(s.spans, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	sorted := s.spans
	s.spans = nil
	for _, next := range sorted {
		s.add(next)
	}
	return nil
}

// Add appends a cell that is no lower than those before it.
func (s *Selection) Add(id ID) { s.add(span{id, id}) }

// add takes a span that starts no earlier than the last one.
func (s *Selection) add(next span) {
	if n := len(s.spans); n > 0 && next.first <= s.spans[n-1].last+1 {
		s.spans[n-1].last = max(s.spans[n-1].last, next.last)
		return
	}
	s.spans = append(s.spans, next)
}

func (s *Selection) String() string {
	items := make([]string, len(s.spans))
	for i, span := range s.spans {
		if items[i] = strconv.Itoa(int(span.first)); span.last > span.first {
			items[i] += "-" + strconv.Itoa(int(span.last))
		}
	}
	return strings.Join(items, ",")
}

// Type names the flag's value in help.
func (*Selection) Type() string { return "list" }

// Of returns the selected cells among count, in order.
func (s *Selection) Of(count int) (iter.Seq[ID], error) {
	if s.spans == nil {
		return All(count), nil
	}
	if last := s.spans[len(s.spans)-1].last; int(last) >= count {
		return nil, fmt.Errorf("there is no cell %d: the cells are 0 to %d", last, count-1)
	}
	return walk(s.spans...), nil
}

// All returns the cells from 0 up to count.
func All(count int) iter.Seq[ID] { return walk(span{0, ID(count - 1)}) }

func walk(spans ...span) iter.Seq[ID] {
	return func(yield func(ID) bool) {
		for _, span := range spans {
			for id := span.first; id <= span.last; id++ {
				if !yield(id) {
					return
				}
			}
		}
	}
}

// maxListed is the length at which List cuts its text, to fit a message.
const maxListed = 200

// List writes rising cells as a selection does, cut short if it is long.
func List(ids iter.Seq[ID]) string {
	var s Selection
	for id := range ids {
		s.Add(id)
	}
	text := s.String()
	if len(text) > maxListed {
		return text[:strings.LastIndex(text[:maxListed], ",")] + ",…"
	}
	return text
}

// Filter returns the cells of ids that keep accepts.
func Filter(ids iter.Seq[ID], keep func(ID) bool) iter.Seq[ID] {
	return func(yield func(ID) bool) {
		for id := range ids {
			if keep(id) && !yield(id) {
				return
			}
		}
	}
}

// Count returns the number of cells in ids.
func Count(ids iter.Seq[ID]) int {
	n := 0
	for range ids {
		n++
	}
	return n
}

// A Shard is every Nth cell, starting from the Kth, so that a hard region
// spreads over all shards. The zero value holds every cell. It is a
// command-line flag value, written K/N.
type Shard struct{ K, N int }

// Has reports whether the shard holds a cell.
func (s Shard) Has(id ID) bool { return s.N == 0 || int(id)%s.N == s.K-1 }

// Set reads K/N.
func (s *Shard) Set(text string) error {
	before, after, _ := strings.Cut(text, "/")
	k, errK := strconv.Atoi(before)
	n, errN := strconv.Atoi(after)
	if errK != nil || errN != nil || k < 1 || k > n {
		return errors.New("write K/N with K from 1 to N, such as 2/8")
	}
	*s = Shard{k, n}
	return nil
}

func (s *Shard) String() string {
	if s.N == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.K, s.N)
}

// Type names the flag's value in help.
func (*Shard) Type() string { return "K/N" }
