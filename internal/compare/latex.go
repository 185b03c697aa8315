package compare

import (
	"fmt"
	"io"
	"strings"
)

// writeLaTeX puts each row's settings on a line below its figures. As columns they would
// shrink the table until no one could read it.
func (t table) writeLaTeX(w io.Writer) error {
	figures := len(t.numeric)
	for !t.numeric[figures-1] {
		figures--
	}
	var text strings.Builder
	fmt.Fprintf(&text, `%% It needs \usepackage{booktabs,graphicx}.
\begin{table}
\centering
\setlength{\tabcolsep}{4pt}
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{\begin{tabular}{l%s}
\toprule
`, strings.Repeat("r", figures-1))
	for i, row := range t.rows {
		if i == 1 || i == len(t.rows)-1 {
			text.WriteString("\\midrule\n")
		}
		text.WriteString(strings.ReplaceAll(latex(strings.Join(row[:figures], "\t")), "\t", " & ") + " \\\\\n")
		if settings := t.settings(row, figures); i > 0 && settings != "" {
			fmt.Fprintf(&text, "\\multicolumn{%d}{l}{\\quad\\parbox[t]{\\linewidth}{\\raggedright\\footnotesize %s\\strut}} \\\\\n", figures, latex(settings))
		}
	}
	caption := latex(strings.Join(t.notes, "\n"))
	_, err := fmt.Fprintf(w, "%s\\bottomrule\n\\end{tabular}}\n\\caption{%s}\n\\end{table}\n", &text, strings.ToUpper(caption[:1])+caption[1:])
	return err
}

// settings lists a row's texts from a column on, each with its heading.
func (t table) settings(row []string, from int) string {
	var parts []string
	for i, text := range row[from:] {
		if text != blank {
			parts = append(parts, t.rows[0][from+i]+": "+text)
		}
	}
	return strings.Join(parts, "; ")
}

// latex writes any text in ASCII, so that every engine and font encoding sets it as it is.
// A character that pdfLaTeX may lack, as in a solver's path, becomes its code point.
func latex(text string) string {
	commands := map[rune]string{
		'\\': `\textbackslash{}`, '~': `\textasciitilde{}`, '^': `\textasciicircum{}`, '`': `\textasciigrave{}`, '"': `\texttt{\char34}`,
		'<': `\textless{}`, '>': `\textgreater{}`, '|': `\textbar{}`, 'δ': `$\delta$`, 'µ': `$\mu$`,
	}
	var out strings.Builder
	var previous rune
	for _, r := range text {
		switch {
		case commands[r] != "":
			out.WriteString(commands[r])
		case strings.ContainsRune("{}&%$#_", r):
			out.WriteString(`\` + string(r))
		case r == previous && strings.ContainsRune("-',", r): // a pair would be one sign, and --in no flag
			out.WriteString(`\kern0pt` + string(r))
		case r > '~' || (r < ' ' && r != '\t' && r != '\n'):
			fmt.Fprintf(&out, `\textless{}%U\textgreater{}`, r)
		default:
			out.WriteRune(r)
		}
		previous = r
	}
	return out.String()
}
