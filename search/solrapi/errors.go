package solrapi

import (
	"errors"
	"fmt"

	"sluice/search"
)

// statusError is a refusal that no search.ErrorKind has the status for.
type statusError struct {
	status  int
	message string
}

func (e *statusError) Error() string { return e.message }

func statusErrorf(status int, format string, args ...any) error {
	return &statusError{status: status, message: fmt.Sprintf(format, args...)}
}

func badRequest(format string, args ...any) error {
	return search.Errorf(search.BadRequest, format, args...)
}

func limitPassed(format string, args ...any) error {
	return search.Errorf(search.LimitPassed, format, args...)
}

func statusOf(err error) int {
	if e, ok := errors.AsType[*statusError](err); ok {
		return e.status
	}
	return search.KindOf(err).Status()
}
