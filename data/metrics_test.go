package data

import (
	"errors"
	"strings"
	"testing"
)

func TestOtherProgramsMetricsAreToldApart(t *testing.T) {
	for _, text := range []string{"", "[1]", `{"format": 7, "labels": ["cat"]}`, `{"loss": NaN}`} {
		if _, err := ReadMetrics([]byte(text)); !errors.Is(err, ErrForeignMetrics) {
			t.Errorf("%s: %v", text, err)
		}
	}
	if _, err := ReadMetrics([]byte(`{"format": 2, "decoder": {"sha256": "0"}}`)); err == nil || !strings.Contains(err.Error(), "newer") {
		t.Errorf("a newer format gave %v", err)
	}
}
