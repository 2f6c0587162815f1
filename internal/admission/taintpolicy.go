package admission

type taintPolicyRules struct {
	recordRules
	hub Hub
}
