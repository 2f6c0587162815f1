package interpreter_test

import _ "github.com/flotilla-federation/flotilla/pkg/kinds" // The tests also cover the kinds of other projects.
