package protocol

import (
	"encoding/json"
	"errors"
	"testing"
)

func TestAnAgentNeedsAHubOfItsOwnReleaseOrALaterOne(t *testing.T) {
	for name, test := range map[string]struct {
		answer        string
		valid, tooOld bool
	}{
		"the first release": {answer: `{"hubID": "h", "statusPeriod": "10s"}`, tooOld: true},
		"this release":      {answer: `{"hubID": "h", "statusPeriod": "10s", "version": 1}`, valid: true},
		"a later release":   {answer: `{"hubID": "h", "statusPeriod": "10s", "version": 99, "added": true}`, valid: true},
		"no id":             {answer: `{"statusPeriod": "10s", "version": 1}`},
		"no period":         {answer: `{"hubID": "h", "version": 1}`},
	} {
		var config AgentConfig
		if err := json.Unmarshal([]byte(test.answer), &config); err != nil {
			t.Fatal(err)
		}
		if err := config.Validate(); (err == nil) != test.valid || errors.Is(err, ErrHubTooOld) != test.tooOld {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
