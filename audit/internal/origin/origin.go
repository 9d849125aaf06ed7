// Package origin reads a file that the user names by its path or its URL, within
// limits on size and time. No name or error that it returns holds a credential.
package origin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
)

// The limits. A download's time includes its redirects and its body.
const (
	MaxSize      = 8 << 20
	MaxTime      = 30 * time.Second
	maxRedirects = 5
)

// IsURL reports whether source is a URL, and not a path.
func IsURL(source string) bool { return strings.Contains(source, "://") }

// ReadFile returns the text of the regular file at path.
func ReadFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, errors.Unwrap(err) // the caller names the file
	} else if !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	return readText(file)
}

// Download returns the text at an https URL, or an http one on this machine. A
// user and a password in the URL are sent as basic authentication.
func Download(ctx context.Context, address string) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, MaxTime, fmt.Errorf("it took longer than the limit of %s", MaxTime))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	// The parser's error would quote the password. One with a bare "/" would be taken for a host and a path.
	if plain, _ := url.Parse(git.Redact(address)); err != nil || plain == nil || plain.Host != request.URL.Host {
		return nil, errors.New("not a valid URL; in a user or a password, escape all but letters and digits, as in %2F")
	}
	if err := checkScheme(request.URL); err != nil {
		return nil, err
	}
	text, err := get(request)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if failed, ok := errors.AsType[*url.Error](err); ok { // it quotes the query
		return nil, errors.New(git.RedactText(failed.Err.Error()))
	}
	return text, err
}

func get(request *http.Request) ([]byte, error) {
	response, err := (&http.Client{CheckRedirect: checkRedirect}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return readText(response.Body)
}

// checkScheme refuses a URL whose answer could be changed on its way.
func checkScheme(u *url.URL) error {
	ip, _ := netip.ParseAddr(u.Hostname())
	if u.Scheme == "https" || u.Scheme == "http" && (ip.IsLoopback() || u.Hostname() == "localhost") {
		return nil
	}
	return errors.New("only https URLs are read, and http ones on this machine; download the file, and give its path")
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	next.Header.Del("Referer") // it would hold the query
	switch {
	case len(via) > maxRedirects:
		return fmt.Errorf("more than %d redirects", maxRedirects)
	case next.URL.Scheme != "https" && via[len(via)-1].URL.Scheme == "https":
		return errors.New("it redirects away from https")
	}
	return checkScheme(next.URL)
}

func readText(from io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(from, MaxSize+1))
	if err != nil {
		return nil, err
	} else if len(data) > MaxSize {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", MaxSize>>20)
	}
	return textfile.Decode(data)
}
