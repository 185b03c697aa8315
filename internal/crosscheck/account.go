package crosscheck

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"proofmap/audit"
	"proofmap/backends/smt"
	"proofmap/internal/crosscheck/lemma"
)

// An account is what the solvers have proved, and what they have been given.
type account struct {
	proved    map[string]map[lemma.Topic]int // by solver
	usesExp   bool
	usesErf   bool
	confirmed int            // cells with nothing on trust
	trusting  int            // cells that the solvers finished, with something on trust
	trusts    map[string]int // how many cells rest on each thing
	decided   int            // claims that had no certificate
	points    int
}

func (a *account) count(solver string, topic lemma.Topic, n int) {
	if a.proved == nil {
		a.proved = map[string]map[lemma.Topic]int{}
	}
	if a.proved[solver] == nil {
		a.proved[solver] = map[lemma.Topic]int{}
	}
	a.proved[solver][topic] += n
}

func (a *account) addCell(trusts []string) {
	if len(trusts) == 0 {
		a.confirmed++
		return
	}
	if a.trusting++; a.trusts == nil {
		a.trusts = map[string]int{}
	}
	for _, trust := range slices.Compact(slices.Sorted(slices.Values(trusts))) {
		a.trusts[trust]++
	}
}

func title(s *smt.Backend) string {
	if strings.Contains(strings.ToLower(s.Version()), s.Name()) {
		return s.Version()
	}
	return s.Name() + " " + s.Version()
}

func (p *Panel) opinion(findings []audit.Finding) audit.SecondOpinion {
	a := &p.account
	o := audit.SecondOpinion{Findings: findings, Confirmed: a.confirmed, Work: audit.Work{Decided: a.decided}}
	var names, titles []string
	for _, s := range p.Solvers {
		n, parts := a.proved[s.Name()], []string(nil)
		list := func(count int, one, many string) {
			if count > 0 {
				parts = append(parts, audit.Count(count, one, many))
			}
		}
		list(n[lemma.Sum]+n[lemma.Step], "lemma", "lemmas")
		list(n[lemma.Leaf], "leaf", "leaves")
		list(n[lemma.Cover], "cover", "covers")
		list(n[lemma.Envelope], "piece of a curve", "pieces of curves")
		list(n[lemma.ExpValue], "value of exp", "values of exp")
		list(n[lemma.ErfValue], "value of erf", "values of erf")
		if parts == nil {
			parts = []string{"nothing"}
		}
		names, titles, o.Work.Leaves = append(names, s.Name()), append(titles, title(s)), o.Work.Leaves+n[lemma.Leaf]
		o.Account = append(o.Account, title(s)+" proved "+strings.Join(parts, ", "))
	}
	o.Name, o.Title = strings.Join(names, " and "), strings.Join(titles, "; ")
	if a.points+a.decided > 0 {
		o.Account = append(o.Account, fmt.Sprintf("these cover %s, and %s that had no certificate", audit.Count(a.points, "point", "points"), audit.Count(a.decided, "verdict", "verdicts")))
	}
	if a.usesExp {
		o.Account = append(o.Account, "exp was defined by its law: exp(0) = 1, and exp(x) ≥ exp(c)·(1 + x − c)")
	}
	if a.usesErf {
		o.Account = append(o.Account, "erf was defined by its series, and given as rising from −1 to 1, convex up to 0 and then concave")
	}
	o.Account = append(o.Account, audit.Count(a.confirmed, "cell is", "cells are")+" confirmed, with nothing on trust but the readers")
	if a.trusting > 0 {
		o.Account = append(o.Account, audit.Count(a.trusting, "cell follows", "cells follow")+" only with what is on trust")
	}
	for _, trust := range slices.Sorted(maps.Keys(a.trusts)) {
		o.OnTrust = append(o.OnTrust, fmt.Sprintf("in %s: %s", audit.Count(a.trusts[trust], "cell", "cells"), trust))
	}
	return o
}
