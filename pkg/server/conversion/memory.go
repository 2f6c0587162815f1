package conversion

// remember notes in an annotation how something was written in v1beta1.
func remember(obj fields, annotation string) error {
	return annotate(obj, func(annotations map[string]string) { annotations[annotation] = "true" })
}

// recall reports whether there is such a note, and removes it.
func recall(obj fields, annotation string) (remembered bool, err error) {
	err = annotate(obj, func(annotations map[string]string) {
		_, remembered = annotations[annotation]
		delete(annotations, annotation)
	})
	return remembered, err
}

func annotate(obj fields, change func(map[string]string)) error {
	return obj.edit("metadata", func(metadata fields) error {
		var annotations map[string]string
		if err := metadata.take("annotations", &annotations); err != nil {
			return err
		}
		if annotations == nil {
			annotations = map[string]string{}
		}
		if change(annotations); len(annotations) == 0 {
			return nil
		}
		return metadata.set("annotations", annotations)
	})
}
