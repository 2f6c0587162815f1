package harness

import "os"

// Shell returns sh with the programs first on its PATH. It runs in their home, where they find the files that it writes.
func (p Programs) Shell() Command {
	return Command{bin: "/bin", home: p.home, name: "sh", env: []string{"PATH=" + p.bin + ":" + os.Getenv("PATH")}}
}
