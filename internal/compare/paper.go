package compare

import (
	"fmt"
	"io"
	"strings"

	"proofmap/internal/atomicfile"
	"proofmap/internal/figure"
)

// The files that show a race. A plot's name is followed by each format's extension.
const (
	CSVFile      = "compare.csv"
	LaTeXFile    = "table.tex"
	MarkdownFile = "table.md"
	CactusStem   = "cactus"
)

// Save writes the tables and the plots into a folder.
func (r *Race) Save(dir string) error {
	t, lines := r.table(r.Summary()), r.lines()
	files := map[string]func(io.Writer) error{CSVFile: r.writeCSV, LaTeXFile: t.writeLaTeX, MarkdownFile: t.writeMarkdown}
	plot := func(stem string, f *figure.Figure) {
		for _, format := range []figure.Format{figure.PNG, figure.SVG, figure.PDF} {
			files[stem+format.Extension] = func(w io.Writer) error { return format.Write(f, w) }
		}
	}
	plot(CactusStem, r.cactus(lines))
	for j := range r.Entrants {
		for i := range j {
			plot("scatter-"+fileName(r.Entrants[i].Label)+"-vs-"+fileName(r.Entrants[j].Label), r.scatter(lines, i, j))
		}
	}
	for name, write := range files {
		if err := atomicfile.Write(dir, name, write); err != nil {
			return err
		}
	}
	return nil
}

func fileName(label string) string {
	return strings.NewReplacer(":", "+", "/", "+", `\`, "+").Replace(label)
}

func (t table) writeMarkdown(w io.Writer) error {
	escape := strings.NewReplacer(`\`, `\\`, "|", `\|`, "*", `\*`, "_", `\_`, "`", "\\`", "<", `\<`, "[", `\[`, "&", `\&`, "$", `\$`, "~", `\~`).Replace
	var text strings.Builder
	for i, row := range t.rows {
		text.WriteString("| " + strings.ReplaceAll(escape(strings.Join(row, "\t")), "\t", " | ") + " |\n")
		if i == 0 {
			for _, numeric := range t.numeric {
				text.WriteString(map[bool]string{false: "|---", true: "|--:"}[numeric])
			}
			text.WriteString("|\n")
		}
	}
	_, err := fmt.Fprintf(w, "%s\n- %s\n", &text, escape(strings.Join(t.notes, "\n- ")))
	return err
}
