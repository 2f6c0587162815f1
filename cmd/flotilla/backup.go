package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/flotilla-federation/flotilla/pkg/apis/restore"
	"github.com/flotilla-federation/flotilla/pkg/controlplane/backup"
)

// standardStream is the file name that stands for standard input or output.
const standardStream = "-"

func newBackupCommand() *cobra.Command {
	var source backup.Source
	var overwrite bool
	command := &cobra.Command{
		Use:   "backup --data-dir DIR FILE",
		Short: "Write a hub's objects and keys to one file",
		Long: `Write a hub's objects and keys to FILE, or to standard output if that is "-".
The hub may be running or stopped. For an external etcd, give the hub's flags for it.

The file holds every key and Secret of the hub, and with them access to its members.`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			file := args[0]
			var written backup.Manifest
			switch {
			case file != standardStream:
				written, err = source.Save(command.Context(), file, overwrite)
			case term.IsTerminal(int(os.Stdout.Fd())):
				return errors.New("standard output is a terminal, which would garble the backup: redirect it, and run kubectl exec without -t")
			default:
				file = "standard output"
				written, err = source.Write(command.Context(), command.OutOrStdout())
			}
			if err != nil {
				return err
			}
			command.PrintErrf("Backed up revision %d to %s.\nIt holds every key and Secret of the hub, unencrypted: guard it as you do the hub.\n", written.Revision, file)
			return nil
		},
	}
	source.AddFlags(command.Flags())
	command.Flags().BoolVar(&overwrite, "overwrite", false, "Replace FILE if it exists, once the new backup is complete.")
	return command
}

func newRestoreCommand() *cobra.Command {
	target := backup.Target{Hold: restore.Removals}
	var external, verify bool
	command := &cobra.Command{
		Use:   "restore --data-dir DIR FILE",
		Short: "Make a hub's data folder from a backup",
		Long: `Make a hub's data folder from FILE, or from standard input if that is "-".
DIR must be missing or empty. A restore that fails leaves nothing.

The restored hub removes nothing from its members until you lift the hold:
  ` + restore.ReleaseCommand,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			if target.DataDir == "" && !verify {
				return errors.New("--data-dir is required")
			}
			if command.Flags().Changed("external-etcd") {
				target.ExternalEtcd = &external
			}
			in, name := os.Stdin, "standard input"
			if args[0] != standardStream {
				if in, err = os.Open(args[0]); err != nil {
					return err
				}
				defer func() { _ = in.Close() }()
				name = args[0]
			}
			if verify {
				sound, err := backup.Verify(interruptible(command.Context(), in))
				if err != nil {
					return fmt.Errorf("cannot restore %s: %w", name, err)
				}
				_, err = fmt.Fprintf(command.OutOrStdout(), "The backup of %s is complete.\n", sound.Created.Format(time.RFC3339))
				return err
			}
			restored, err := target.Restore(command.Context(), interruptible(command.Context(), in))
			if err != nil {
				return fmt.Errorf("cannot restore %s: %w", name, err)
			}
			_, err = io.WriteString(command.OutOrStdout(), nextSteps(target, restored))
			return err
		},
	}
	command.Flags().StringVar(&target.DataDir, "data-dir", "", "The data folder to make. Required.")
	command.Flags().Var(&target.Hold, "hold", "What the hub holds back from members until told: removals, or everything.")
	command.Flags().BoolVar(&external, "external-etcd", false, "Leave a snapshot file for etcdutl in place of an embedded etcd. The default is as the hub had it.")
	command.Flags().BoolVar(&verify, "verify-only", false, "Check the backup against its checksums, and write nothing.")
	return command
}

// interruptible lets Ctrl-C end a read from a pipe that has stalled.
func interruptible(ctx context.Context, in io.Reader) io.Reader {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(writer, in)
		writer.CloseWithError(err)
	}()
	return reader
}

func nextSteps(target backup.Target, restored backup.Restored) string {
	text := fmt.Sprintf("Restored the backup of %s into %s.\n", restored.Created.Format(time.RFC3339), target.DataDir)
	if restored.Snapshot != "" {
		text += fmt.Sprintf("Make each etcd member's data from the snapshot, adding that member's own flags:\n"+
			"  etcdutl snapshot restore %s --bump-revision %d --mark-compacted\n", restored.Snapshot, restored.Bump)
	}
	held := "remove nothing from"
	if target.Hold == restore.Everything {
		held = "change nothing on"
	}
	return text + fmt.Sprintf("Make sure that the old hub is stopped before you start this one. It will %s its members.\n"+
		"Bring it up to date, check `kubectl get withdrawals`, and then lift the hold:\n  %s\n", held, restore.ReleaseCommand)
}
