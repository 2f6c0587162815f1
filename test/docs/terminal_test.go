package docs

import (
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/flotilla-federation/flotilla/test/harness"
)

var (
	fileName = regexp.MustCompile(`^# (\S+\.yaml)\n`)
	prompt   = regexp.MustCompile(`(?m)^\$ `)
	// readOnly matches the commands that a reader may repeat until the fleet has caught up.
	readOnly = regexp.MustCompile(`^\w+( --context \w+)? (get|why|plan|auth can-i|rollout status) `)
	// exitsWithAnswer matches those for which the exit code 1 is an answer and no failure.
	exitsWithAnswer = regexp.MustCompile(` (plan|auth can-i) `)
)

// terminal follows pages as their reader would.
type terminal struct {
	shell harness.Command
	// exports are repeated before each command, since each runs in a new shell.
	exports string
}

// follow saves each YAML block that starts with a file name, runs each sh block, and runs each console block and checks its output.
func (t *terminal) follow(path string) {
	p, err := readPage(path)
	Expect(err).NotTo(HaveOccurred())
	Expect(p.blocks).NotTo(BeEmpty())
	for _, b := range p.blocks {
		switch name := fileName.FindStringSubmatch(b.text); {
		case name != nil:
			t.shell.Reading(b.text).Run("-c", "cat > "+name[1])
		case strings.HasPrefix(b.text, "flotilla sandbox"):
			Eventually(t.shell.Start("-c", "exec "+b.text), 2*harness.Patience).Should(gbytes.Say(`(?m)^ready`))
		case b.language == "sh":
			t.run(b.text)
		case b.language == "console":
			for _, exchange := range prompt.Split(b.text, -1)[1:] {
				command, output, _ := strings.Cut(exchange, "\n")
				t.expect(command, output)
			}
		default:
			Fail(path + " has a block that is neither a file nor commands:\n" + b.text)
		}
	}
}

// run expects every command of a script to succeed.
func (t *terminal) run(script string) { t.shell.Run("-ec", t.exports+script) }

func (t *terminal) try(command, stdin string) harness.Result {
	return t.shell.Reading(stdin).Try("-c", t.exports+command)
}

func (t *terminal) expect(command, output string) {
	if strings.HasPrefix(command, "export ") {
		t.exports += command + "\n"
		return
	}
	check := func(g Gomega) {
		result := t.try(command+" 2>&1", "")
		if result.Code != 1 || !exitsWithAnswer.MatchString(command) {
			g.Expect(result.Code).To(BeZero(), "%s: %s", command, result.Stdout)
		}
		g.Expect(shows(output, result.Stdout)).To(BeTrue(), "%s printed\n%s\nand the page shows\n%s", command, result.Stdout, output)
	}
	if readOnly.MatchString(command) {
		Eventually(check).Should(Succeed())
	} else {
		check(Default)
	}
}

// shows reports whether a page's output is the printed one, but for white space and for text in the place of "...".
func shows(shown, printed string) bool {
	parts := strings.Split(shown, "...")
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(strings.Join(strings.Fields(part), " "))
	}
	return regexp.MustCompile("^" + strings.Join(parts, ".*") + "$").MatchString(strings.Join(strings.Fields(printed), " "))
}

func TestShownOutputMustMatch(t *testing.T) {
	const printed = "NAME   READY   AGE\nweb    6/6     3s\n"
	for shown, want := range map[string]bool{
		"NAME READY AGE\nweb 6/6 3s":  true,
		"NAME READY AGE\nweb 6/6 ...": true,
		"...\nweb ... 3s\n...":        true,
		"NAME READY AGE\nweb 5/6 ...": false,
		"NAME READY AGE":              false,
		"web 6/6 3s":                  false,
		"":                            false,
	} {
		if got := shows(shown, printed); got != want {
			t.Errorf("shows(%q) = %t, want %t", shown, got, want)
		}
	}
}
