// Package yamlfile parses the YAML that users write, within limits.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"proofmap/inputs"
)

// maxNesting is far above any file's need. The parser's time grows faster than
// the depth.
const maxNesting = 16

// Parse returns the one document of a file, or nil if it is empty. It refuses
// tags, and leaves repeated keys and the limit on size to the caller. Kind is
// what messages call the file, such as "spec".
func Parse(path, kind string, content []byte) (ast.Node, error) {
	content, err := inputs.Text(content)
	if err != nil || !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0 {
		return nil, fmt.Errorf("%s: not UTF-8 text; a %s is a YAML file", path, kind)
	}
	tokens := lexer.Tokenize(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content)))
	if err := checkTokens(path, kind, tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		return nil, fmt.Errorf("%s: invalid YAML: %s; check the brackets and the indentation, and quote an expression that starts with a symbol or holds \": \"",
			Place(path, syntax.GetToken()), syntax.GetMessage())
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	bodies := slices.DeleteFunc(file.Docs, func(doc *ast.DocumentNode) bool {
		return doc.Body == nil || doc.Body.Type() == ast.DirectiveType
	})
	switch {
	case len(bodies) == 0:
		return nil, nil
	case len(bodies) > 1:
		return nil, fmt.Errorf("%s: a second YAML document starts here; a %s is one", Place(path, bodies[1].Body.GetToken()), kind)
	}
	return bodies[0].Body, nil
}

// Place returns "path:line", or the path alone for a nil token.
func Place(path string, t *token.Token) string {
	if t == nil {
		return path
	}
	return fmt.Sprintf("%s:%d", path, t.Position.Line)
}

func checkTokens(path, kind string, tokens token.Tokens) error {
	brackets, dashes := 0, 0
	for _, t := range tokens {
		switch t.Type {
		case token.TagType:
			return fmt.Errorf("%s: YAML reads a leading ! as a tag, and a %s has no tags; to negate, write not (…)", Place(path, t), kind)
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets--
		case token.SequenceEntryType, token.MappingKeyType:
			dashes++
		default:
			dashes = 0
		}
		if brackets+dashes > maxNesting {
			return fmt.Errorf("%s: nested past the limit of %d levels", Place(path, t), maxNesting)
		}
	}
	return nil
}
