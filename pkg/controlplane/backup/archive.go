package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"time"

	"github.com/flotilla-federation/flotilla/pkg/controlplane/datadir"
)

const (
	// version is the newest layout of an archive that this build understands.
	version = 1

	manifestFile  = "flotilla-backup.json"
	checksumsFile = "SHA256SUMS"

	maxFiles        = 256
	maxFileBytes    = 1 << 20
	maxSnapshotSize = 128 << 30
)

var (
	encryptionFile = path.Join(datadir.PKIFolder, "encryption.yaml")
	// keyFiles cannot be made again.
	keyFiles = []string{
		encryptionFile, path.Join(datadir.PKIFolder, "ca.crt"), path.Join(datadir.PKIFolder, "ca.key"),
		path.Join(datadir.PKIFolder, "service-account.key"),
	}
	pkiPath = regexp.MustCompile(`^` + datadir.PKIFolder + `/[[:alnum:]][[:alnum:]._+@ -]{0,200}$`)

	errForeign = errors.New("it is not a Flotilla backup")
)

// Manifest describes an archive.
type Manifest struct {
	Version int `json:"version"`
	// DataFormat is that of the data folder.
	DataFormat int       `json:"dataFormat"`
	Created    time.Time `json:"created"`
	// ExternalEtcd is set if the hub had no etcd of its own.
	ExternalEtcd bool `json:"externalEtcd"`
	// Revision is etcd's when the backup began. The snapshot has every write up to it.
	Revision int64  `json:"revision"`
	Files    []File `json:"files"`
}

// File is one file of an archive, by its path in a data folder.
type File struct {
	Path string `json:"path"`
	Size int64  `json:"size"`
}

func (m Manifest) validate() error {
	switch {
	case m.Version < 1 || m.DataFormat < 1:
		return errForeign
	case m.Version > version:
		return fmt.Errorf("it has version %d, which is newer than this flotilla's version %d: upgrade flotilla", m.Version, version)
	case m.DataFormat > datadir.Format:
		return fmt.Errorf("its data has format %d, which is newer than this flotilla's format %d: upgrade flotilla", m.DataFormat, datadir.Format)
	case len(m.Files) > maxFiles:
		return fmt.Errorf("it has %d files, and the limit is %d", len(m.Files), maxFiles)
	}
	seen := map[string]bool{}
	for _, file := range m.Files {
		limit := int64(maxFileBytes)
		switch {
		case seen[file.Path]:
			return fmt.Errorf("it has %q twice", file.Path)
		case file.Path == datadir.SnapshotFile:
			limit = maxSnapshotSize
		case file.Path != datadir.FormatFile && file.Path != datadir.Kubeconfig && !pkiPath.MatchString(file.Path):
			return fmt.Errorf("it has the path %q, which is no part of a data folder", file.Path)
		}
		if file.Size < 0 || file.Size > limit {
			return fmt.Errorf("its %s has %d bytes, and the limit is %s", file.Path, file.Size, datadir.Size(limit))
		}
		seen[file.Path] = true
	}
	for _, name := range slices.Concat(keyFiles, []string{datadir.FormatFile, datadir.SnapshotFile}) {
		if !seen[name] {
			return fmt.Errorf("it lacks %s", name)
		}
	}
	return nil
}

func (m Manifest) size() (total int64) {
	for _, file := range m.Files {
		total += file.Size
	}
	return total
}

// write writes an archive. contents are those of the manifest's files, by path.
func write(out io.Writer, m Manifest, contents map[string]io.Reader) error {
	// The level is a valid one.
	zipped, _ := gzip.NewWriterLevel(out, gzip.BestSpeed)
	archive := tar.NewWriter(zipped)
	var sums bytes.Buffer
	add := func(file File, content io.Reader) error {
		if err := archive.WriteHeader(&tar.Header{Name: file.Path, Size: file.Size, Mode: 0o600, ModTime: m.Created}); err != nil {
			return err
		}
		return copySummed(archive, content, file.Path, &sums)
	}

	manifest, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	if err := add(File{manifestFile, int64(len(manifest))}, bytes.NewReader(manifest)); err != nil {
		return err
	}
	for _, file := range m.Files {
		if err := add(file, contents[file.Path]); err != nil {
			return err
		}
	}
	if err := add(File{checksumsFile, int64(sums.Len())}, bytes.NewReader(sums.Bytes())); err != nil {
		return err
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return zipped.Close()
}

func copySummed(to io.Writer, from io.Reader, name string, sums *bytes.Buffer) error {
	sum := sha256.New()
	if _, err := io.Copy(io.MultiWriter(to, sum), from); err != nil {
		return err
	}
	fmt.Fprintf(sums, "%x  %s\n", sum.Sum(nil), name)
	return nil
}

// reader reads an archive whose manifest is valid.
type reader struct {
	Manifest

	unzipped io.Reader
	archive  *tar.Reader
	sums     bytes.Buffer
}

func newReader(in io.Reader) (*reader, error) {
	unzipped, err := gzip.NewReader(in)
	if errors.Is(err, gzip.ErrHeader) || errors.Is(err, io.EOF) {
		return nil, errForeign
	} else if err != nil {
		return nil, damaged(err)
	}
	r := &reader{unzipped: unzipped, archive: tar.NewReader(unzipped)}
	header, err := r.archive.Next()
	if err != nil && !errors.Is(err, tar.ErrHeader) && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%w, or %w", errForeign, damaged(err))
	}
	if err != nil || header.Name != manifestFile || header.Size > maxFileBytes {
		return nil, errForeign
	}
	var manifest bytes.Buffer
	if err := copySummed(&manifest, r.archive, manifestFile, &r.sums); err != nil {
		return nil, damaged(err)
	}
	// A newer manifest may have another shape, and is to be rejected for its version.
	if err := json.Unmarshal(manifest.Bytes(), &r.Manifest); err != nil && r.Version <= version {
		return nil, damaged(err)
	}
	return r, r.validate()
}

// extract copies each file to where create says. Nothing that it wrote can be trusted unless it returns nil.
func (r *reader) extract(create func(path string) (io.WriteCloser, error)) error {
	for _, file := range r.Files {
		if err := r.next(file); err != nil {
			return err
		}
		out, err := create(file.Path)
		if err != nil {
			return err
		}
		if err := errors.Join(copySummed(out, r.archive, file.Path, &r.sums), out.Close()); err != nil {
			return damaged(err)
		}
	}
	if err := r.next(File{checksumsFile, int64(r.sums.Len())}); err != nil {
		return err
	}
	stated, err := io.ReadAll(r.archive)
	if err != nil {
		return damaged(err)
	}
	if !bytes.Equal(stated, r.sums.Bytes()) {
		return damaged(errors.New("its files do not match their checksums"))
	}
	if _, err := r.archive.Next(); err == nil {
		return damaged(errors.New("it has a file that its manifest does not list"))
	} else if !errors.Is(err, io.EOF) {
		return damaged(err)
	}
	// gzip's own checksum comes after tar's padding.
	if _, err := io.Copy(io.Discard, io.LimitReader(r.unzipped, maxFileBytes)); err != nil {
		return damaged(err)
	}
	return nil
}

func (r *reader) next(want File) error {
	header, err := r.archive.Next()
	if err != nil {
		return damaged(err)
	}
	if header.Name != want.Path || header.Size != want.Size || header.Typeflag != tar.TypeReg {
		return damaged(fmt.Errorf("%q is not the file %s of %d bytes that belongs there", header.Name, want.Path, want.Size))
	}
	return nil
}

// damaged blames the archive for an error, unless it is the disk's.
func damaged(err error) error {
	if _, disk := errors.AsType[*fs.PathError](err); disk || errors.Is(err, context.Canceled) {
		return err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("it is truncated")
	}
	return fmt.Errorf("it is corrupt: %w", err)
}
