package object

// PolicyName returns Karmada's name for the policy that karmadactl makes for an object of this API version, or
// UniqueName where that is not a valid name.
func (k Key) PolicyName(version string) string {
	return k.validOrUnique(flatten(k.Name) + "-" + ShortHash(k.Namespace+k.GroupKind().WithVersion(version).String()))
}
