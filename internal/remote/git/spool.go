package git

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

// spool holds a download until it is read. Most are small and stay in memory, so a full disk
// stops no poll. The zero value is ready.
type spool struct {
	// pending is what has not gone to file, which is nil until there was too much.
	pending bytes.Buffer
	file    *os.File
}

func (s *spool) Write(p []byte) (int, error) {
	s.pending.Write(p)
	if s.pending.Len() <= smallDownload {
		return len(p), nil
	}
	return len(p), s.flush()
}

func (s *spool) flush() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "sluice-pack-"); err != nil {
			return fmt.Errorf("save a download: %w", err)
		}
		// Where an open file can be removed, not even a crash leaves it behind.
		_ = os.Remove(s.file.Name())
	}
	if _, err := s.pending.WriteTo(s.file); err != nil {
		return fmt.Errorf("save a download: %w", err)
	}
	return nil
}

// rewind ends the writing, and returns all that was written.
func (s *spool) rewind() (io.ReadSeeker, error) {
	if s.file == nil {
		return bytes.NewReader(s.pending.Bytes()), nil
	}
	errFlush := s.flush()
	_, errSeek := s.file.Seek(0, io.SeekStart)
	return s.file, errors.Join(errFlush, errSeek)
}

func (s *spool) discard() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}
