package ontology

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"strconv"
)

// This file reads RDF/XML, whose elements alternate between nodes and their
// properties. The Turtle library has a reader for it too, but that one fails on
// a nested anonymous node, which is how OWL writes every restriction.

const rdfSpace = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"

type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Children   []element  `xml:",any"`
}

func (e *element) iri() string { return e.XMLName.Space + "#" + e.XMLName.Local }

func (e *element) attribute(name string) string {
	for _, a := range e.Attributes {
		if a.Name.Local == name && (a.Name.Space == rdfSpace || a.Name.Space == "") {
			return a.Value
		}
	}
	return ""
}

func (g *graph) readXML(text []byte) error {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	// Older editors abbreviate IRIs as entities. Only short ones are taken, and
	// they don't nest, so they can't blow the text up.
	decoder.Entity = map[string]string{}
	for _, match := range regexp.MustCompile(`<!ENTITY\s+(\S+)\s+["']([^"']{0,200})["']`).FindAllSubmatch(text, -1) {
		decoder.Entity[string(match[1])] = string(match[2])
	}
	var root element
	if err := decoder.Decode(&root); err != nil {
		return err
	}
	if root.XMLName.Local != "RDF" {
		return errors.New("its root isn't rdf:RDF; save the ontology as RDF/XML or Turtle")
	}
	for i := range root.Children {
		g.readNode(&root.Children[i])
	}
	return nil
}

func (g *graph) newBlank() string {
	g.blanks++
	return blankMark + " " + strconv.Itoa(g.blanks)
}

// identify returns the node that an element names in one of its attributes, or a new one.
func (g *graph) identify(e *element, attributes ...string) string {
	for _, attribute := range attributes {
		if iri := e.attribute(attribute); iri != "" {
			return g.name(iri)
		}
	}
	if id := e.attribute("nodeID"); id != "" {
		return blankMark + id
	}
	return g.newBlank()
}

func (g *graph) readNode(e *element) string {
	node := g.identify(e, "about", "ID")
	g.add(node, "w3:type", g.name(e.iri()))
	g.readProperties(node, e)
	return node
}

func (g *graph) readProperties(subject string, e *element) {
	for i := range e.Children {
		property := &e.Children[i]
		object := g.identify(property, "resource")
		switch parseType := property.attribute("parseType"); {
		case parseType == "Resource":
			g.readProperties(object, property)
		case parseType == "Collection":
			for j := range property.Children {
				g.add(object, "w3:first", g.readNode(&property.Children[j])) // order doesn't matter here
			}
		case parseType == "" && len(property.Children) > 0:
			object = g.readNode(&property.Children[0])
		}
		g.add(subject, g.name(property.iri()), object)
	}
}
