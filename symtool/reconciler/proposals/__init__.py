"""The edits that would bring a symbols file up to the builds."""
