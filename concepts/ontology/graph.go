package ontology

import (
	"bytes"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/knakk/rdf"

	"proofmap/concepts/conspec"
	"proofmap/inputs"
)

// maxSize limits an ontology, which is held as a graph in memory.
const maxSize = 32 << 20

// blankMark starts the name of an anonymous node.
const blankMark = ":"

// A graph holds triples by the local names of their terms. Those of RDF and OWL
// themselves start with "w3:".
type graph struct {
	objects  map[[2]string][]string // by subject and predicate
	children map[string][]string    // the subclasses of each class
	members  map[string][]string    // its individuals
	spelling map[string]string      // of each name, as first written
	blanks   int
}

func readGraph(content []byte) (*graph, error) {
	if len(content) > maxSize {
		return nil, fmt.Errorf("%d bytes is past the limit of %d", len(content), maxSize)
	}
	text, err := inputs.Text(content)
	if err != nil {
		return nil, err
	}
	g := &graph{objects: map[[2]string][]string{}, children: map[string][]string{}, members: map[string][]string{}, spelling: map[string]string{}}
	read, language := g.readTurtle, "Turtle"
	if isXML(text) {
		read, language = g.readXML, "RDF/XML"
	}
	if err := read(text); err != nil {
		return nil, fmt.Errorf("not valid %s: %w", language, err)
	}
	for name := range g.spelling {
		for _, parent := range g.parts(name, false)[1:] {
			g.children[parent] = append(g.children[parent], name)
		}
		for _, class := range g.objects[[2]string{name, "w3:type"}] {
			g.members[class] = append(g.members[class], name)
		}
	}
	return g, nil
}

// isXML tells an XML tag from the <IRI> that may start a Turtle file.
func isXML(text []byte) bool {
	tag, _, _ := bytes.Cut(bytes.TrimSpace(text), []byte(">"))
	return bytes.HasPrefix(tag, []byte("<")) && bytes.ContainsAny(tag, " \t\r\n")
}

func (g *graph) readTurtle(text []byte) error {
	// The library ends a line only at \n.
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	triples, err := rdf.NewTripleDecoder(bytes.NewReader(text), rdf.Turtle).DecodeAll()
	name := func(term rdf.Term) string {
		if term.Type() != rdf.TermIRI {
			return blankMark + term.Serialize(rdf.Turtle)
		}
		return g.name(term.String())
	}
	for _, triple := range triples {
		g.add(name(triple.Subj), name(triple.Pred), name(triple.Obj))
	}
	return err
}

func (g *graph) add(subject, predicate, object string) {
	key := [2]string{subject, predicate}
	g.objects[key] = append(g.objects[key], object)
}

func isBlank(name string) bool { return strings.HasPrefix(name, blankMark) }

func (g *graph) name(iri string) string {
	written := iri[strings.LastIndexAny(iri, "#/:")+1:]
	name := localName(written)
	if strings.HasPrefix(iri, "http://www.w3.org/") {
		name = "w3:" + name
	}
	if g.spelling[name] == "" {
		g.spelling[name] = written
	}
	return name
}

// localName makes the end of an IRI a ConSpec name in lower case.
func localName(written string) string {
	if unescaped, err := url.PathUnescape(written); err == nil {
		written = unescaped
	}
	return strings.Map(func(r rune) rune {
		if !conspec.IsNameRune(r) {
			return '_'
		}
		return r
	}, strings.ToLower(written))
}

// parts returns name, then all that it is said to be: its superclasses, and the
// members of intersections among them. Inherited goes on through named classes.
func (g *graph) parts(name string, inherited bool) []string {
	return reachable(name, func(node string) (next []string) {
		if node != name && !isBlank(node) && (!inherited || node == rootTie) {
			return nil
		}
		for _, predicate := range []string{"w3:subclassof", "w3:equivalentclass", "w3:intersectionof", "w3:first", "w3:rest"} {
			next = append(next, g.objects[[2]string{node, predicate}]...)
		}
		if inherited {
			next = append(next, g.objects[[2]string{node, "w3:type"}]...)
		}
		return next
	})
}

func (g *graph) descendants(root string) []string {
	return slices.Sorted(slices.Values(reachable(root, func(node string) []string { return g.children[node] })[1:]))
}

// ties returns the subclasses and individuals of ObjectConcept.
func (g *graph) ties() []string {
	next := func(node string) []string { return slices.Concat(g.children[node], g.members[node]) }
	return slices.Sorted(slices.Values(reachable(rootTie, next)[1:]))
}

// reachable returns start, then each node that next leads to, once.
func reachable(start string, next func(string) []string) []string {
	nodes, seen := []string{start}, map[string]bool{start: true}
	for i := 0; i < len(nodes); i++ {
		for _, node := range next(nodes[i]) {
			if !seen[node] {
				nodes, seen[node] = append(nodes, node), true
			}
		}
	}
	return nodes
}

// fillers returns what a tie's restrictions, or its own assertions, give for a property.
func (g *graph) fillers(tie, property string) []string {
	found := map[string]bool{}
	for _, part := range g.parts(tie, true) {
		predicates := []string{property}
		if slices.Contains(g.objects[[2]string{part, "w3:onproperty"}], property) {
			predicates = []string{"w3:somevaluesfrom", "w3:allvaluesfrom", "w3:hasvalue", "w3:onclass"}
		}
		for _, predicate := range predicates {
			for _, filler := range g.objects[[2]string{part, predicate}] {
				found[filler] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}
